"""What a page says about packing."""

from collections.abc import Iterable, Iterator

from ...analysis.advice.words import Advice
from ...analysis.checks import CHECKS
from ...analysis.checks.check import Check
from ...analysis.checks.cracks import CRACK
from ...analysis.checks.position import POSITION
from ...analysis.checks.uv import UV
from ...analysis.report import Report
from ...analysis.verdict import SAFE, Note, headline
from ...analysis.verify import Analysis
from ...model.messages import counted
from ...model.units import BYTES, NUMBER
from ..fit_savings import meshes_saved, what_the_fit_saved
from ..headline import sizes_of
from ..images import images_table
from ..shipped import shipped_tiles
from ..tables import (
    comparison_table,
    fit_table,
    fix_to_paste,
    how_to_accept,
    lods_table,
    notes_in_short,
    objects_table,
    what_is_modelled,
)
from . import page
from .checks import checks_section, errors_section
from .download import download_section
from .memory import memory_section
from .page import Html, tag
from .pictures import Pictures, close_ups_section, heat_maps_section

_WHERE_FIXES_GO = "To apply a fix, paste its box into vertpack.toml."


def report_top(report: Report) -> Html:
    """The verdict, every problem, and the main figures."""
    problems = page.bullets(_further_problems(report))
    is_safe = report.verdict == SAFE
    checks = "Every other check" if report.accepted else "Every check"
    passed = page.aside(f"{checks} is within its limit. The limits are listed under Checks.") if is_safe else ""
    accepting = page.aside(how) if (how := how_to_accept(report.problems)) else ""
    modelled = page.aside(what_is_modelled(report.importers)) if report.importers else ""
    sentence = headline(report.verdict, report.verdict_message)
    return page.joined([page.verdict(sentence, is_safe, passed, problems, accepting, modelled), _tiles(report)])


def _further_problems(report: Report) -> list[Html]:
    """Those that the verdict does not spell out. One that several objects have is given once."""
    objects: dict[str, list[str]] = {}
    for problem in report.problems:
        if not report.verdict_message.startswith(problem.message):
            said = problem.message.removeprefix(f"{problem.object}: ")
            objects.setdefault(said, []).extend([problem.object] if problem.object and said != problem.message else [])
    return [page.about(names, said) for said, names in objects.items()]


def _tiles(report: Report) -> Html:
    def worst(check: Check) -> tuple[str, str, str]:
        """Its problem's figure, if it has one."""
        if problem := failing.get(check):
            return (
                f"{check.label}, over its limit",
                check.unit.show(problem.value),
                page.breakable(problem.object or ""),
            )
        spread = totals.errors[check.key]
        where = spread.worst.object if spread and spread.worst else ""
        return f"{check.label}, at worst", check.unit.show(spread.max if spread else None), page.breakable(where)

    totals = report.totals
    if not report.objects:
        return tag("p", "Nothing to pack: no visible object has faces.", class_="card")
    failing = {CHECKS[own.check]: own for own in reversed(report.problems) if own.check in CHECKS}
    formats = " and ".join(sorted({figures.format for figures in report.objects}))
    draws = f", with {counted(totals.draw_calls, 'draw call')}" if totals.draw_calls else ""
    meshes = (
        "Meshes, once imported" if report.importers else f"Meshes, packed as {formats}",
        BYTES.show(totals.packed_bytes),
        meshes_saved(report),
    )
    if totals.download_weight is not None:  # which is what they cost in Second Life
        meshes = "Download weight", NUMBER.show(totals.download_weight), "estimated"
    triangles = "Triangles", f"{totals.triangles:,}", f"in {counted(len(report.objects), 'object')}{draws}"
    return page.tiles(
        *(shipped_tiles(report) if report.shipped else (*sizes_of(totals), meshes, triangles)),
        *map(worst, list(dict.fromkeys([*failing, POSITION, UV, CRACK]))[: max(len(failing), 3)]),
    )


def report_sections(analysis: Analysis, pictures: Pictures | None) -> Iterator[Html]:
    """`pictures` is None where they could not be drawn."""
    report = analysis.report
    if not report.objects:
        return
    if pictures:
        yield close_ups_section(pictures.close_ups, report)
    yield page.section(
        "Accepted",
        page.bullets([problem.message for problem in report.accepted]) if report.accepted else "",
        note="These problems fail nothing. One that was accepted with its size counts again once it is clearly worse.",
    )
    yield page.section(
        "Advice",
        page.card(page.bullets([_advice(advice) for advice in report.advice])),
        note=_WHERE_FIXES_GO if any(advice.fix for advice in report.advice) else "",
    )
    if report.totals.download_levels:
        yield download_section(report, pictures.levels if pictures else {})
    yield heat_maps_section(pictures)
    yield checks_section(analysis)
    yield page.section(
        "Kept safe",
        page.bullets([cure.message for cure in report.kept_safe]) if report.kept_safe else "",
        note="The usual bits would have shown on these meshes, so each has the smallest change that cures it.",
    )
    if (fit := fit_table(report.objects)).rows:
        note = "Each attribute has its smallest encoding. In brackets is the check that a smaller one would fail."
        note = f"{what_the_fit_saved(report)} {note}".lstrip()
        yield page.section("Fit", page.table(fit), note=note)
    if (levels := lods_table(report.objects)).rows:
        note = "Each level's furthest distance from the source, and from how far away the difference cannot be seen."
        yield page.section("Levels of detail", page.table(levels), note=note)
    if report.images:
        note = "Per metre is how many texels lie on the surface, on average. The GPU's bytes include mipmaps."
        yield page.section("Images", page.table(images_table(report.images)), note=note)
    if report.memory:
        yield memory_section(report.memory)
    yield errors_section(analysis)
    yield page.section("Objects", page.table(objects_table(report)), note="Click a heading to sort.")
    if report.comparison:
        totals = ", ".join(f"{BYTES.show(of.totals.packed_bytes)} as {name}" for name, of in report.comparison.items())
        yield page.section(
            "Formats compared", page.table(comparison_table(report.comparison)), note=f"In all, {totals}."
        )


def notes_section(notes: Iterable[Note]) -> Html:
    return page.section(
        "Notes",
        page.card(page.bullets(notes_in_short(list(notes)))),
        note="None of these shows on the asset as it is, so they fail nothing and need nothing done.",
    )


def _advice(advice: Advice) -> Html:
    fix = tag("pre", fix_to_paste(advice)) if advice.fix else ""
    return page.joined([page.about(advice.objects, advice.message), fix])
