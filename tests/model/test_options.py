import re

import pytest

from vertpack.analysis.settings import OPTIONS, Rule, Settings
from vertpack.model.messages import InputError
from vertpack.model.units import LENGTH, change
from vertpack.targets.options import PackOptions


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("max_position_error_m", "0.5mm", 5e-4),
        ("max_position_error_m", " 0.5 MM ", 5e-4),
        ("max_position_error_m", "50µm", 5e-5),
        ("max_crack_m", "0", 0),
        ("max_bytes", "20MB", 2e7),
        ("max_bytes", "20 MiB", 20 * 2**20),
        ("max_uv_error_texels", "1", 1),
        ("budget", "40%", 0.4),
        ("near_m", "20", 20),
        ("resolution", "3840x2160", (3840, 2160)),
        ("box", "-1, -1, -1, 1, 1, 1", (-1, -1, -1, 1, 1, 1)),
    ],
)
def test_values_as_people_type_them(name, text, value):
    assert OPTIONS[name].parse(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("max_position_error_m", "0.5", "needs a unit"),
        ("max_position_error_m", "0,5mm", "a point for decimals"),
        ("max_position_error_m", "5kg", "unknown unit"),
        ("max_position_error_m", "-1mm", "out of range"),
        ("max_bytes", "1e999", "out of range"),
        ("max_uv_error_texels", "nan", "not a number"),
        ("max_staleness", "2.5", "not a whole number"),
        ("grid", "world", "not one of mesh, slot, shared"),
        ("box", "1,2,3", "needs values like"),
    ],
)
def test_bad_values_name_the_option_and_the_cause(name, text, cause):
    with pytest.raises(InputError, match=f"{OPTIONS[name].key}: .*{re.escape(cause)}"):
        OPTIONS[name].parse(text)


@pytest.mark.parametrize("option", OPTIONS.values(), ids=list(OPTIONS))
def test_what_is_written_reads_back(option):
    assert [option.parse(option.text(value)) for value in (option.default, option.example)] == [
        option.default,
        option.example,
    ]


@pytest.mark.parametrize(
    "values", [{"grid": 3}, {"precision_m": "1mm"}, {"box": (1, 0, 0, 0, 1, 1)}, {"attributes": ("a=b",)}]
)
def test_scripts_get_the_same_checks(values):
    with pytest.raises(InputError):
        PackOptions(**values)


def test_figures_have_no_exponent():
    shown = {0: "0 mm", 1e-16: "<0.000001 mm", 1e-9: "0.000001 mm", 4.52e-8: "0.000045 mm", 0.09999: "100 mm"}
    assert {value: LENGTH.show(value) for value in shown} == shown
    assert [change(100, after) for after in (44, 100, 150)] == ["-56%", "0%", "+50%"]


def test_later_rules_win_and_an_update_wins_over_all():
    settings = Settings(rules=(Rule("Chair*", {"grid": "slot", "weight_bytes": 8}), Rule("*.001", {"grid": "shared"})))
    assert [settings.for_object(name).pack.encoding.grid for name in ("Table", "Chair", "Chair.001")] == [
        "mesh",
        "slot",
        "shared",
    ]
    assert settings.updated(grid="mesh").for_object("Chair.001").pack == PackOptions(grid="mesh", weight_bytes=8)
