import csv
import json
import re

import bpy
import pytest
from batches import batch, put, save_blend, save_room, statuses
from builders import add_rock
from support import vertpack

from vertpack.files.vpack.reader import read_vpack

pytestmark = pytest.mark.once
USUAL_BITS = ("--format=vertex20", "--no-keep-safe")


@pytest.fixture
def library(tmp_path):
    """A safe file, one with visible damage in the usual bits, and one that lacks its library."""
    folder = tmp_path / "in"
    save_blend(folder / "props" / "crate.blend")
    put(folder / "props" / "vertpack.toml", "")
    add_rock("Hill", size=1000)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "hill.blend"), copy=True)
    save_room(folder / "room.blend", tmp_path / "kit.blend")
    (tmp_path / "kit.blend").unlink()
    return folder


def test_verdicts_and_warnings_are_counted_and_listed(library, tmp_path):
    out = tmp_path / "out"
    result = vertpack("batch", library, "-o", out, *USUAL_BITS, "--csv", tmp_path / "a.csv")
    assert result.returncode == 0
    first, *lines = result.stdout.splitlines()
    assert re.fullmatch(r"1 safe, 1 with visible damage, 1 incomplete; \d warnings? in 1 file", first)
    assert lines[lines.index("Visible damage") + 1].startswith("  hill.blend: Hill: ")
    for title in ("Incomplete", "Warnings"):
        assert re.match(r'  room.blend: [Ll]inked library ".*kit.blend" not found', lines[lines.index(title) + 1])
    assert f"  {library / 'props' / 'vertpack.toml'} was read for props/crate.blend" in lines
    assert "  None was read for hill.blend, room.blend" in lines

    verdicts = {"hill.blend": "visible", "props/crate.blend": "safe", "room.blend": "incomplete"}
    rows = {row["name"]: row for row in csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())}
    assert {name: row["verdict"] for name, row in rows.items()} == verdicts
    assert "missing-library" in rows["room.blend"]["warning_codes"]
    remembered = json.loads(vertpack("batch", library, "-o", out, *USUAL_BITS, "--json").stdout)
    assert {entry["name"]: entry["verdict"] for entry in remembered["files"]} == verdicts
    assert remembered["totals"]["verdicts"] == {"safe": 1, "visible": 1, "over-budget": 0, "incomplete": 1}
    assert (remembered["totals"]["unchanged"], remembered["totals"]["files_with_warnings"]) == (3, 1)


def test_strict_fails_the_batch_and_writes_no_incomplete_export(library, tmp_path):
    out = tmp_path / "out"
    put(library / "vertpack.toml", "strict = true")
    arguments = (library, "-o", out, *USUAL_BITS, "--export", "vpack", "--exclude", "props")
    status, entries = batch(*arguments)
    assert (status, statuses(entries)) == (2, {"hill.blend": "visible", "room.blend": "incomplete"})
    assert (entries["room.blend"]["verdict"], "kit.blend" in entries["room.blend"]["message"]) == ("incomplete", True)
    assert [path.name for path in out.glob("*.vpack")] == ["hill.blend.vpack"]
    assert batch(*arguments, "--exclude", "room.blend")[0] == 1

    (library / "vertpack.toml").unlink()
    status, entries = batch(library / "room.blend", "-o", out, "--strict")
    assert (status, statuses(entries), entries["room.blend"]["totals"]["triangles"]) == (
        2,
        {"room.blend": "incomplete"},
        12,
    )


def test_an_export_is_kept_safe_and_one_that_lacks_input_is_written_only_if_allowed(library, tmp_path):
    earlier = put(tmp_path / "out" / "room.blend.vpack", "whole")
    arguments = (library, "-o", earlier.parent, "--export", "vpack", "--exclude", "props")
    status, entries = batch(*arguments)
    assert (status, statuses(entries)) == (2, {"hill.blend": "done", "room.blend": "incomplete"})
    assert (entries["hill.blend"]["verdict"], earlier.read_bytes()) == ("safe", b"whole")

    status, entries = batch(*arguments, "--exclude", "hill.blend", "--allow-incomplete")
    assert (status, statuses(entries), entries["room.blend"]["verdict"]) == (0, {"room.blend": "done"}, "incomplete")
    assert len(read_vpack(earlier)["indices"]) == 3 * 12
