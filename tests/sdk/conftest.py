import pytest

from vertpack.files.sdk import write_decoders


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """What `vertpack decoders` writes."""
    folder = tmp_path_factory.mktemp("kit")
    write_decoders(folder)
    return folder
