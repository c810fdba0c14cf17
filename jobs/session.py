"""Analysing a scene, again and again: only what has changed is read, packed and measured anew."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

from ..analysis.advice.advising import advise
from ..analysis.advice.totals import advise_on_totals
from ..analysis.comparison import baselines_of, compared, unfitted_bytes
from ..analysis.edited import keeping_alike
from ..analysis.memory.account import Memory, account
from ..analysis.plan import Packer
from ..analysis.report import Report
from ..analysis.search.limits import key_gap_m
from ..analysis.settings import Settings
from ..analysis.verify import Analysis, exchanged_since, verify
from ..encoding.uv_maps import with_room_for
from ..gltf.packing import GLTF
from ..model.asset import Asset, Part
from ..model.cache import Cache
from ..model.job import Job
from ..model.messages import InputError, Notice, listed
from ..scene.animation.crowd.paths import sample_path
from ..scene.animation.reading import AnimationReader
from ..scene.edits import Reading, read_edits, scene_state
from ..scene.gltf.bindings import MaterialBinder
from ..scene.gltf.material_table import MaterialReader
from ..scene.lookup import depsgraph_of
from ..scene.read.asset import read_asset
from ..scene.read.color_ranges import with_color_ranges
from ..scene.read.in_steps import Known
from ..scene.read.physics import without_physics
from ..scene.read.thumbnails import Thumbnails
from ..targets.formats import FORMATS
from ..transforms import transformed
from ..transforms.make_levels import level_count
from ..transforms.textures import store_images
from ..transforms.textures.named import with_named_images
from ..transforms.used_tangents import with_used_tangents
from .savings import try_switches
from .vpack_export import vpack_sizes

_FEW_EDITS = 32  # objects, which take less time one by one than the whole scene does


class Session:
    def __init__(self, cache: Cache | None = None, refines_clips: bool = True) -> None:
        """Clips that get no keys between their first ones are good for making levels of detail, and no more."""
        self._refines_clips = refines_clips
        self.packer, self.cache = Packer(), cache or Cache()
        self._binder, self._animation = MaterialBinder(), AnimationReader()
        self._materials = MaterialReader()
        self._has_clips = False
        self._known: Known = {}
        self._thumbnails = Thumbnails()
        self._earlier: Analysis | None = None
        self._attributes: set[str] = set()
        self._reading: Reading | None = None
        self._read_for: object = None  # the settings and the objects of that
        self._played_for: object = None  # and what its clips were chosen by
        self._edited: set[str] = set()
        self._reshaped: set[int] = set()

    def note_edits(self, names: Collection[str] | None) -> None:
        """These objects have changed since the last reading; or with None, anything may have."""
        self._edited.update(names or ())
        if names is None or len(self._edited) > _FEW_EDITS:
            self._reading = None

    def forget(self, object_uids: Collection[int] | None = None) -> None:
        """The geometry of these objects, or of all, must be read again. If it proves the same it is not repacked."""
        for key in [key for key in self._known if object_uids is None or key.object_uid in object_uids]:
            del self._known[key]
        self._reshaped.update(object_uids or ())
        if object_uids is None:
            self._binder, self._thumbnails = MaterialBinder(), Thumbnails()
            self._materials.forget_painted()
            self.forget_clips()

    def forget_clips(self) -> None:
        """They must be played again."""
        self._animation, self._has_clips = AnimationReader(), False
        self.note_edits(None)

    def sweep(self) -> None:
        """Free what has not been used since the last sweep."""
        self.packer.sweep()
        self.cache.sweep()

    def read(
        self, scene: Any, settings: Settings, names: Collection[str] | None = None, compare: bool = False
    ) -> Job[Asset]:
        """All that the target of these `settings` needs; or to `compare` the formats, all that any of them does."""
        meshes = yield from self.read_meshes(scene, settings, names)
        return (yield from self.read_rest(scene, meshes, settings, names, compare))

    def read_edited(self, scene: Any, settings: Settings, names: Collection[str] | None) -> Job[Asset]:
        """What `read_meshes` gives, for an owner who has passed every change of the scene to `note_edits`."""
        depsgraph_of(scene)  # which reports the latest
        earlier, self._reading = self._reading, None
        is_as_read = not settings.pack.target.is_second_life  # for which `read_meshes` changes the parts
        if earlier and is_as_read and self._read_for == (settings, names):
            edits = self._edited, self._reshaped
            self._reading = read_edits(scene, earlier, *edits, sorted(self._attributes), self._known)
        self._edited, self._reshaped = set(), set()
        if self._reading:
            return self._reading.meshes
        asset = yield from self.read_meshes(scene, settings, names)
        if self._earlier:
            asset = keeping_alike(asset, self._earlier.asset)
        self._read_for, self._reading = (settings, names), Reading(scene_state(scene), dict(self._known), asset)
        return asset

    def read_meshes(self, scene: Any, settings: Settings, names: Collection[str] | None) -> Job[Asset]:
        """The first half of `read`, which tells whether anything has changed or is missing."""
        if isinstance(names, str) or not all(isinstance(name, str) for name in names or ()):
            raise InputError('objects: give a list of names, such as ["Cube"]')
        if unknown := sorted(set(names or ()) - {obj.name_full for obj in scene.objects}):
            raise InputError(f"the scene has no object named {listed(unknown)}")
        attributes = {name for variant in settings.variants for name in variant.pack.channels.values()}
        if attributes != self._attributes:
            self._attributes = attributes
            self.forget()
        asset = yield from read_asset(
            scene,
            names,
            sorted(attributes),
            self._known,
            morphs=True,
            renderable_only=settings.pack.renderable_only,
            animated=settings.clips.animations,
            thumbnails=self._thumbnails,
        )
        notices = (own for own in asset.notices if settings.clips.animations or own.code != "animation-left-out")
        if settings.pack.target.is_second_life:
            asset = replace(asset, parts=tuple(map(_for_the_uploader, without_physics(asset.parts))))
        return replace(asset, notices=tuple(notices), cache=self.cache)

    def read_rest(
        self,
        scene: Any,
        asset: Asset,
        settings: Settings,
        names: Collection[str] | None,
        compare: bool = False,
        checked: bool = True,
    ) -> Job[Asset]:
        """The nodes and the chosen clips, and then the transforms."""
        settings = settings.with_savings(settings.pack.target.file)
        simplifies = any(own.pack.simplify or level_count(own, is_skinned=True) for own in settings.variants)
        has_levels = simplifies or any(part.lower for part in asset.parts)
        # Levels are made and measured in the poses that the checks use, even where nothing is checked.
        asset = yield from self.read_clips(scene, asset, settings, names, checked or has_levels)
        if has_levels:
            asset = with_color_ranges(asset)
        asset = yield from transformed(asset, settings)
        is_for_gltf = any(variant.pack.target.file == GLTF.file for variant in settings.variants)
        if compare or is_for_gltf:
            asset = self._binder.bound(scene, asset)
        if settings.pack.target.file == GLTF.file:
            asset = yield from self._materials.with_table(scene, asset)
            return with_used_tangents((yield from store_images(asset, settings)), settings)
        return with_named_images(asset)

    def read_clips(
        self, scene: Any, asset: Asset, settings: Settings, names: Collection[str] | None, checked: bool = True
    ) -> Job[Asset]:
        """With the nodes. That is the whole scene as it is, before any transform."""
        tolerance_m = key_gap_m(settings) if self._refines_clips else math.inf
        chosen_by, reading = (settings.clips.wanted, tolerance_m, checked), self._reading
        if reading and reading.meshes is asset and reading.with_nodes and chosen_by == self._played_for:
            return reading.with_nodes
        with_nodes = yield from self._animation.read(scene, asset, names, *chosen_by)
        self._has_clips = settings.clips.animations
        if self._reading and self._reading.meshes is asset:
            self._reading, self._played_for = replace(self._reading, with_nodes=with_nodes), chosen_by
        return with_nodes

    def lacks_clips(self, asset: Asset) -> bool:
        """Whether `read_rest` would have to play a character's, which can take seconds."""
        return not self._has_clips and any(part.rig and part.moves for part in asset.parts)

    def analyze(
        self,
        scene: Any,
        settings: Settings,
        names: Collection[str] | None = None,
        compare: bool = False,
        memory: bool = False,
    ) -> Job[Analysis]:
        """`compare` adds the other formats, and `memory` what each memory switch would save."""
        asset = yield from self.read(scene, settings, names, compare)
        return (yield from self.analyze_read(scene, asset, settings, compare, memory))

    def analyze_read(
        self, scene: Any, asset: Asset, settings: Settings, compare: bool = False, memory: bool = False
    ) -> Job[Analysis]:
        """`analyze`, for an `asset` that has just been read."""
        earlier, sizer = self._earlier, partial(vpack_sizes, earlier=self._earlier)
        self._earlier = analysis = yield from verify(asset, settings, self.packer, earlier=earlier, vpack_sizer=sizer)
        report = analysis.report
        if formats := FORMATS if compare else baselines_of(report):
            report = yield from compared(replace(analysis, settings=settings), formats, self.packer)
        if settings.with_savings(settings.pack.target.file).fits:
            report = replace(report, unfitted_bytes=(yield from unfitted_bytes(analysis, self.packer)))
        advice = yield from advise(analysis.parts, report.problems, asset, analysis.settings, self.packer)
        report = replace(report, advice=(*advise_on_totals(report, analysis.settings), *advice))
        report = yield from _with_memory(scene, analysis, report, earlier)
        self._earlier = replace(analysis, report=report)
        if memory and report.memory:
            savings = yield from try_switches(scene, asset, analysis.settings, self.packer)
            report = replace(report, memory=replace(report.memory, savings=savings, of_renderer=True))
        return replace(analysis, report=report)


def _for_the_uploader(part: Part) -> Part:
    """Second Life ignores morph targets, and keeps a file's first UV map whichever one the materials sample."""
    lower = tuple(map(_for_the_uploader, part.lower))
    return replace(part, mesh=with_room_for(part.mesh, 1), morphed=None, lower=lower)


def _with_memory(scene: Any, analysis: Analysis, report: Report, earlier: Analysis | None) -> Job[Report]:
    settings, parts = analysis.settings, [part.packed for part in analysis.parts]
    detailed = {packed.part.object for packed in parts if packed.lower}
    path, notices = None, []
    if settings.memory.stream_levels and detailed and not (path := (yield from sample_path(scene, detailed))):
        notices.append(Notice("no-camera-path", None, "the scene has no camera, so all levels count as resident"))
    if (settings.memory.stream_levels or settings.memory.blas_level) and not detailed:
        message = "no mesh has lower levels to stream or trace: name some _LOD1 and so on, or set generated-levels"
        notices.append(Notice("no-levels", None, message))
    memory = _same_memory(analysis, earlier) or account(parts, settings, path, analysis.asset.images)
    return replace(report, memory=memory).warned(*notices)


def _same_memory(analysis: Analysis, earlier: Analysis | None) -> Memory | None:
    """The earlier account, if the parts that have changed take what they took before."""
    settings, images = analysis.settings, analysis.asset.images
    if not earlier or settings.memory.stream_levels or earlier.asset.images != images:
        return None
    if not (changed := exchanged_since(earlier, analysis.parts, analysis.asset, settings)):
        return None
    before, now = (account([part.packed for part in own], settings, None, ()) for own in changed)
    return earlier.report.memory if before == now else None
