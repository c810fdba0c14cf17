"""Curing problems with the settings that the advice has tried."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from bpy.props import IntProperty

from ..analysis.advice.words import Advice
from ..analysis.checks import CHECKS
from ..model.job import Job
from ..model.messages import InputError, counted, listed
from ..preview.live import live
from ..scene.lookup import objects_by_name
from ..scene.settings.by_target import apply_fix
from .base import JobOperator, NeedsAnalysis

_WHERE = "under Settings > Object Overrides"


class _Fixing(NeedsAnalysis, JobOperator):
    bl_options = {"UNDO", "INTERNAL"}

    def cure(self, scene: Any, advice: Iterable[Advice], only: Collection[str] | None = None) -> Job[None]:
        """An object gets one fix at a time, so it is analysed again until it needs no further one."""
        fixed: set[str] = set()
        linked: set[str] = set()
        for _ in CHECKS:  # each round cures at least one problem of each object
            objects, editable = objects_by_name(), []
            for fix, names in first_fixes(advice):
                chosen = [objects[name] for name in names if name in objects and (only is None or name in only)]
                linked.update(obj.name_full for obj in chosen if not obj.is_editable)
                apply_fix(scene, own := [obj for obj in chosen if obj.is_editable], fix)
                editable += own
            if not editable:
                break
            fixed.update(obj.name_full for obj in editable)
            advice = yield from _current_advice(scene)
        done = f"Fixed {counted(len(fixed), 'object')}, {_WHERE}"
        if linked:
            self.report({"WARNING"}, f"{done}. Not {counted(len(linked), 'linked object')}, such as {min(linked)}")
        else:
            self.report({"INFO"}, done)


class VERTPACK_OT_apply_advice(_Fixing):
    """Give these objects the settings of this advice as overrides, and any others that they need"""

    bl_idname = "vertpack.apply_advice"
    bl_label = "Fix"

    index: IntProperty(name="Advice", min=0)  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        analysis = live.analysis_of(context.scene)
        advice = analysis.report.advice[properties.index : properties.index + 1] if analysis else ()
        return "".join(f"{listed(own.objects[:3])} {own.message}. Any further fix follows" for own in advice)

    def job(self, context: Any) -> Job[None]:
        analysis = live.analysis_of(context.scene)
        assert analysis
        advice = analysis.report.advice[self.index : self.index + 1]
        if not advice or not advice[0].fix:
            raise InputError("That advice has no setting to apply")
        yield from self.cure(context.scene, advice, advice[0].objects)


class VERTPACK_OT_apply_all_advice(_Fixing):
    """Give every object that has a problem the fixes that it needs, as overrides"""

    bl_idname = "vertpack.apply_all_advice"
    bl_label = "Fix All"

    def job(self, context: Any) -> Job[None]:
        scene = context.scene
        yield from self.cure(scene, (yield from _current_advice(scene)))


def first_fixes(advice: Iterable[Advice]) -> list[tuple[Mapping[str, Any], list[str]]]:
    """Settings, and the objects to give them. No object gets two, since each fix was tried without the others."""
    fixes, seen = [], set[str]()
    for own in advice:
        if own.fix and (names := [name for name in own.objects if name not in seen]):
            fixes.append((own.fix, names))
            seen.update(names)
    return fixes


def _current_advice(scene: Any) -> Job[Iterable[Advice]]:
    results = live.begin(scene)
    results.wants_analysis = True
    yield from live.update(scene, results)
    return results.analysis.report.advice if results.analysis else ()


CLASSES = (VERTPACK_OT_apply_advice, VERTPACK_OT_apply_all_advice)
