"""Running compilers, and the small C programs that the tests build with them."""

import shutil
import struct
import subprocess

from support import unavailable

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]


def tool(name, *arguments, **keywords):
    if not shutil.which(name):
        unavailable(f"no {name}")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, timeout=600, **keywords)
    assert done.returncode == 0, (done.stdout[-2000:] + done.stderr).decode()
    return done.stdout


def compiled(source, headers, folder, optimized="-O1"):
    """A function that gives the program some files, each after its length, and returns the lines that it prints."""
    program = folder / source.stem
    sanitized = [optimized, "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    tool("gcc", "-std=c99", *STRICT, *sanitized, f"-I{headers}", source, "-o", program, "-lm")

    def read(files, *dump):
        lines = tool(program, *dump, input=b"".join(struct.pack("<I", len(data)) + data for data in files))
        return lines.decode().splitlines()

    return read
