"""Video memory on a page, before and after packing."""

from collections.abc import Mapping

from ...analysis.memory.account import Memory, Savings
from ...model.units import BYTES, change
from ..tables import (
    memory_notes,
    memory_rows,
    switches_table,
)
from . import page
from .page import Html, tag


def memory_section(memory: Memory) -> Html:
    notes = ['The row "All" is the sum of those above it.']
    if memory.of_renderer:
        blas = "A BLAS (bottom-level acceleration structure) is what a ray tracer keeps for each mesh."
        notes += [blas, *memory_notes(memory)]
    savings = _savings(memory.savings) if memory.savings else ""
    return page.section("Memory", _bars(memory_rows(memory)), savings, note=" ".join(notes))


def _savings(savings: Savings) -> Html:
    totals = f"Video memory: {BYTES.show(savings.none_bytes)} with no switch, {BYTES.show(savings.all_bytes)} with all."
    return page.joined([page.aside(totals), page.table(switches_table(savings))])


def _bars(rows: Mapping[str, tuple[int, int]]) -> Html:
    longest = max(max(sizes) for sizes in rows.values())
    cells = []
    for label, (before, after) in rows.items():
        bars = (tag("i", style=f"width:{size / longest:.2%}") for size in (before, after))
        difference = tag("small", f" {change(before, after)}" * bool(before), class_="good" * (after < before) or None)
        figures = tag("span", f"{BYTES.show(before)} → ", tag("b", BYTES.show(after)), difference)
        cells += [tag("span", label), tag("div", *bars), figures]
    key = page.key({"Before": "var(--source)", "After packing": "var(--accent)"})
    return page.card(tag("div", *cells, class_="bars"), key)
