"""Results are plain JSON under every numpy, whose later versions count in their own integers."""

import json

import pytest
from builders import add_rock

from vertpack import api
from vertpack.targets.formats import FORMATS


@pytest.mark.parametrize("name", FORMATS)
def test_a_report_is_json_in_every_format(name):
    add_rock()
    document = json.dumps(api.to_json(api.analyze(settings=api.Settings().updated(format=name))))
    assert json.loads(document)["totals"]["draw_calls"] == 1
