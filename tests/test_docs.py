"""The reference pages name all that there is, and their links lead somewhere."""

import re

import pytest
from interface import OPTION_GROUPS, PAGES, flags, json_keys, operators, unnamed, warning_codes
from support import ROOT

from vertpack import api
from vertpack.analysis.settings import OPTIONS

pytestmark = pytest.mark.once
ALL = "".join(PAGES.values())


def page(name):
    return PAGES[ROOT / "docs" / "reference" / name]


def option_row(option):
    choices = "".join(f" `{value}`: {meaning}." for value, meaning in option.meanings.items())
    default = "" if option.default in (None, ()) else option.text(option.default)
    default = f"usually {option.text(option.suggested)}" if option.is_usual else default
    python = "" if option.name == option.key.replace("-", "_") else f" (`{option.name}`)"
    return f"| `{option.key}`{python} | {default} | {option.help}.{choices} |"


def test_every_option_has_its_row():
    rows = [option_row(OPTIONS[own.name]) for own in api.GltfOptions.declared()]
    rows += [option_row(own) for group in OPTION_GROUPS if group is not api.GltfOptions for own in group.declared()]
    assert [row for row in rows if row not in page("options.md")] == []


def test_every_flag_name_and_key_is_named():
    options = {f"--{no}{o.key}" for group in OPTION_GROUPS for o in group.declared() for no in ("", "no-")}
    assert unnamed({flag.split()[1] for flag in flags()} - options - {"-h", "--help"}, page("commands.md")) == []
    assert unnamed([*api.__all__, *(name.partition(" ")[0] for name in operators())], page("api.md")) == []
    keys = {re.split(r"[ .]", key)[-1] for key in json_keys()}
    known = {option.name for group in OPTION_GROUPS for option in group.declared()}
    assert unnamed(keys - known, ALL) == []


def test_every_warning_is_named():
    assert unnamed(warning_codes(), ALL) == []


def test_the_readme_and_the_guides_stay_short():
    first_read = [text for path, text in PAGES.items() if path.parent in (ROOT, ROOT / "docs" / "guides")]
    assert len(first_read) > 1
    assert len(" ".join(first_read).split()) < 6000


def test_links_lead_somewhere():
    def anchors(text):
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}

    for path, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), (path.name, file)
            assert not anchor or anchor in anchors(PAGES[target]), (path.name, file, anchor)
