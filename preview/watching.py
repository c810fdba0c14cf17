"""Noticing what the user changes, and catching up in the background."""

import time
import traceback
from contextlib import closing
from typing import Any

import bpy
from bpy.app import handlers, timers

from ..model.job import Job, few_collections
from ..scene.lookup import depsgraph_of
from ..scene.rigs import armature_of
from ..views.modes import MODES
from .controls import controls
from .live import Results, live, redraw
from .navigation import frame_all

_SETTLE_S = 0.2  # without further changes, before any work begins
_STEP_S = 0.03

_Updates = dict[Any, Any]  # by the original datablock


def on_setting(_group: Any, _context: Any) -> None:
    _catch_up_soon()


def on_control(group: Any, context: Any) -> None:
    if group.preview:
        live.begin(context.scene).wants_analysis, live.message = True, None
    _catch_up_soon()


def notice_scene_change() -> None:
    """For a draw handler: no other hears that a window shows another scene."""
    before, live.shown_scenes = live.shown_scenes, {window.scene.session_uid for window in _windows()}
    if before - live.shown_scenes and not timers.is_registered(_leave_crowd_mode):
        timers.register(_leave_crowd_mode)  # properties cannot be set while drawing


def _leave_crowd_mode() -> None:
    scenes = [window.scene for window in _windows()]
    if MODES[controls().mode].simulation == "needed" and not any(map(live.simulation_of, scenes)):
        controls().property_unset("mode")  # setting it would turn the preview on
        controls().preview = False
        for window in _windows():  # Show may have taken the view to where this scene has nothing
            frame_all(window)


@handlers.persistent  # type: ignore[untyped-decorator]
def _on_edit(scene: Any, depsgraph: Any) -> None:
    if not (_results_of(scene, depsgraph) or _is_shown(scene, depsgraph)):
        return
    updates = _updates(depsgraph)
    if results := _results_of(scene, depsgraph):
        results.outdated |= not live.is_paused and any(map(_affects_motion, updates.values()))
    if _is_shown(scene, depsgraph) and _changes_clips(updates):
        for results in live.by_scene.values():  # scenes can share actions
            results.forget_clips()
    _note(scene, depsgraph, updates, _edited_alone(updates))


@handlers.persistent  # type: ignore[untyped-decorator]
def _on_frame(scene: Any, depsgraph: Any) -> None:
    if _results_of(scene, depsgraph) or _is_shown(scene, depsgraph):
        _note(scene, depsgraph, _updates(depsgraph), None)


def _note(scene: Any, depsgraph: Any, updates: _Updates, edited: set[str] | None) -> None:
    own, reshaped = _results_of(scene, depsgraph), _reshaped(updates) if _is_shown(scene, depsgraph) else None
    for results in live.by_scene.values():  # scenes can share objects
        results.session.note_edits(edited if results is own and reshaped is not None else None)
        results.session.forget(reshaped or ())
    if own:
        _catch_up_soon()


@handlers.persistent  # type: ignore[untyped-decorator]
def _before_undo(*_: Any) -> None:
    live.interrupt()


@handlers.persistent  # type: ignore[untyped-decorator]
def _after_undo(*_: Any) -> None:
    for results in live.by_scene.values():
        results.session.forget()  # all is read again, but only what differs is repacked
        if bpy.data.actions:  # an edit to one may have been undone
            results.forget_clips()
    _catch_up_soon()


@handlers.persistent  # type: ignore[untyped-decorator]
def _on_load(*_: Any) -> None:
    live.clear()
    if controls().preview:
        controls().preview = False


_HANDLERS: tuple[tuple[Any, Any], ...] = (
    (handlers.depsgraph_update_post, _on_edit),
    (handlers.frame_change_post, _on_frame),
    (handlers.undo_pre, _before_undo),
    (handlers.redo_pre, _before_undo),
    (handlers.undo_post, _after_undo),
    (handlers.redo_post, _after_undo),
    (handlers.load_pre, _on_load),
)


def register() -> None:
    for event, handler in _HANDLERS:
        event.append(handler)


def unregister() -> None:
    live.clear()
    for event, handler in _HANDLERS:
        event.remove(handler)
    for timer in filter(timers.is_registered, (catch_up, _leave_crowd_mode)):
        timers.unregister(timer)


def catch_up() -> float | None:
    """A timer: one slice of work. Returns how long until the next."""
    kept = {scene.session_uid for scene in bpy.data.scenes}
    live.by_scene = {uid: results for uid, results in live.by_scene.items() if uid in kept}
    scene = next((scene for scene in _shown_scenes() if live.results_of(scene)), None)
    if not scene or not (results := live.results_of(scene)):
        live.interrupt()
        return None
    if live.is_paused or _is_busy():
        return _SETTLE_S
    live.updating = live.updating or _unnoticed(live.update(scene, results), scene)
    deadline = time.monotonic() + _STEP_S
    try:
        while time.monotonic() < deadline:
            live.progress = next(live.updating)
    except Exception as error:
        live.updating = live.progress = None
        if not isinstance(error, StopIteration):
            traceback.print_exc()
            live.clear()
            live.message = f"Analysis failed: {error}"
        return None
    finally:
        redraw(sidebars_only=True)
    return 0.0


def _unnoticed(job: Job[None], scene: Any) -> Job[None]:
    """A job's scratch scenes make Blender rebuild the user's dependency graph, so that is done within each step.

    Between two steps it would be taken for an edit, which starts the job again, without end.
    """
    with closing(job), few_collections():
        for progress in job:
            depsgraph_of(scene)
            yield progress
    depsgraph_of(scene)


def _catch_up_soon() -> None:
    if not live.by_scene:
        redraw()
        return
    live.changed()
    if live.updating and live.updating.gi_running:  # type: ignore[attr-defined]
        return  # the job's own doing
    live.interrupt()
    if timers.is_registered(catch_up):
        timers.unregister(catch_up)
    timers.register(catch_up, first_interval=_SETTLE_S)


def _results_of(scene: Any, depsgraph: Any) -> Results | None:
    """Scratch scenes and renders fire the handlers too."""
    return live.results_of(scene) if depsgraph and depsgraph.mode == "VIEWPORT" else None


def _is_shown(scene: Any, depsgraph: Any) -> bool:
    return bool(live.by_scene and depsgraph and depsgraph.mode == "VIEWPORT" and scene in _shown_scenes())


def _updates(depsgraph: Any) -> _Updates:
    return {update.id.original: update for update in depsgraph.updates}


def _edited_alone(updates: _Updates) -> set[str] | None:
    """The names of the objects, if only they and their meshes have changed. A selection changes the scene alone."""
    objects = [data for data in updates if isinstance(data, bpy.types.Object)]
    others = updates.keys() - {*objects, *(obj.data for obj in objects if obj.type == "MESH")}
    if others and (objects or not all(isinstance(data, bpy.types.Scene) for data in others)):
        return None
    return {obj.name_full for obj in objects}


def _changes_clips(updates: _Updates) -> bool:
    """An action has been edited, or how a skinned mesh follows its bones. An edit to the mesh shows in its digest."""
    reshaped = _reshaped(updates)
    return any(
        isinstance(data, bpy.types.Action)
        or (data.session_uid in reshaped and data.mode == "OBJECT" and armature_of(data))
        for data in updates
    )


def _reshaped(updates: _Updates) -> set[int]:
    """The objects whose geometry must be read again. Posing reports a geometry update too, but changes no bind mesh."""

    def is_edit(obj: Any) -> bool:
        armature = armature_of(obj)
        if not armature or obj.data in updates or obj.data.shape_keys in updates or obj.mode == "EDIT":
            return True
        return armature not in updates and not updates[obj].is_updated_transform

    objects = (
        data for data, update in updates.items() if isinstance(data, bpy.types.Object) and update.is_updated_geometry
    )
    return {obj.session_uid for obj in objects if is_edit(obj)}


def _affects_motion(update: Any) -> bool:
    data = update.id.original
    if isinstance(data, bpy.types.Object):
        matters = data.type in ("ARMATURE", "CAMERA", "LIGHT") or data.instance_collection or armature_of(data)
        return bool(matters and (update.is_updated_transform or update.is_updated_geometry))
    return isinstance(data, bpy.types.Action | bpy.types.Camera)


def _windows() -> Any:
    manager: Any = bpy.context.window_manager
    return manager.windows


def _shown_scenes() -> list[Any]:
    return [bpy.context.scene, *(window.scene for window in _windows())]


def _is_busy() -> bool:
    """Playing, or in the middle of a transform."""
    return any(
        window.screen.is_animation_playing
        or any(op.bl_idname.startswith("TRANSFORM") for op in window.modal_operators if op)
        for window in _windows()
    )
