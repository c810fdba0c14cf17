"""The HLSL decoders, made from the GLSL ones by changing words.

That is enough because the decoders keep to what the two languages share:

- no matrices, and no built-in function that has another name in HLSL but those below;
- a vector's constructor is given every component, since HLSL does not repeat a lone scalar;
- `?:` never guards a read that may be out of bounds, since before HLSL 2021 it evaluates both sides;
- no name is a keyword of HLSL, such as `triangle` or `vector`.
"""

import re

_REPLACEMENTS = {
    r"\bvec([234])\b": r"float\1",
    r"\bivec([234])\b": r"int\1",
    r"\buvec([234])\b": r"uint\1",
    r"\bu?intBitsToFloat\b": "asfloat",
    r"\bunpackHalf2x16\((\w+)\)\.x\b": r"f16tof32(\1)",
    r"\bbitCount\b": "countbits",
    r"\bfindMSB\b": "firstbithigh",
    r"\bmix\b": "lerp",
    r"; +// HLSL semantic: (\w+)": r" : \1;",
    r"\.glsl\b": ".hlsli",
}


def from_glsl(text: str) -> str:
    for pattern, replacement in _REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text)
    return text
