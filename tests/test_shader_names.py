"""On macOS, Blender compiles GLSL as Metal's dialect of C++, through macros. No test can run that here."""

import re

import pytest
from support import ROOT

# Blender's macros call `level` and `bias`, and rename `st` and the rest: see its mtl_shader_defines.msl.
OF_BLENDER = "level bias st THD OUT texture2 texture3 depth2D vec access"
OF_METAL = "kernel vertex fragment device constant thread threadgroup half uchar ushort sampler array metal"
OF_CPP = (
    "and auto catch char class constexpr delete enum explicit export extern friend inline long mutable namespace new "
    "not operator or private protected public register short signed sizeof static template this throw try typedef "
    "typename union unsigned using virtual xor"
)
TAKEN = re.compile(rf"\b(?:{'|'.join(f'{OF_BLENDER} {OF_METAL} {OF_CPP}'.split())}|(?:float|half|u?int|bool)[234])\b")


@pytest.mark.once
def test_no_shader_uses_a_name_that_metal_takes():
    paths = [*(ROOT / "gpu_draw").rglob("*.glsl"), *(ROOT / "sdk" / "shaders").glob("decode_*.glsl")]
    code = {path.name: re.sub(r"//.*|/\*(?s:.*?)\*/", "", path.read_text("utf-8")) for path in paths}
    assert len(code) > 30
    assert {name: set(found) for name, text in code.items() if (found := TAKEN.findall(text))} == {}
