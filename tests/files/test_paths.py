"""Finding the settings file, and what an output may replace."""

import os
from pathlib import Path

import pytest

from vertpack.files import output
from vertpack.files.settings import nearest_file
from vertpack.model.messages import InputError

posix = pytest.mark.skipif(os.name != "posix", reason="links need a privilege on Windows, which has no such pipes")


def test_the_working_folders_settings_are_not_a_neighbours(tmp_path, monkeypatch):
    for name in ("ours", "theirs"):
        (tmp_path / name).mkdir()
    for folder in (tmp_path, tmp_path / "ours"):
        (folder / "vertpack.toml").touch()
    monkeypatch.chdir(tmp_path / "ours")
    assert nearest_file(Path("../theirs/a.blend")).samefile(tmp_path / "vertpack.toml")


def test_a_read_only_file_stays(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"not checked out")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        output.write(path, b"new")
    assert path.read_bytes() == b"not checked out"


@posix
def test_a_link_is_written_through(tmp_path):
    (link := tmp_path / "link.csv").symlink_to(real := tmp_path / "real.csv")
    output.write(link, b"new")
    assert real.read_bytes() == b"new"


@posix
def test_a_pipe_stays(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with pytest.raises(InputError, match="device or pipe"):
        output.write(path, b"new")
    assert path.is_fifo()
