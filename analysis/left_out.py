"""What a format had no room for, and whether anything needs it."""

from collections.abc import Iterator
from dataclasses import replace

from ..encoding.parts import PackedPart
from ..model.messages import Notice, counted, listed
from ..model.units import LENGTH

# By the field of a Mesh: the warning's code, the field of `Holds`, and what one layer is called.
_KINDS = {
    "uvs": ("uv-maps-left-out", "uv_maps", "UV map"),
    "colors": ("colors-left-out", "colors", "colour attribute"),
    "attributes": ("attributes-left-out", "attributes", "attribute"),
}


def left_out_notices(packed: PackedPart) -> Iterator[Notice]:
    """With those of the format itself."""
    part, mesh, holds = packed.part, packed.part.mesh, packed.format.holds
    for kind, (code, room, _) in _KINDS.items():
        if names := _layers(packed, kind):
            yield Notice(
                code, mesh.name, f"{packed.format.name} holds {getattr(holds, room)}; left out: {listed(names)}"
            )
    yield from _influences(packed)
    if keys := [name for name in part.weights if name not in packed.morph_names]:
        message = f"packed in its current shape; shape keys left out: {listed(keys)}"
        yield Notice("shape-keys-left-out", part.names[-1], message)
    if (beside := packed.side_morphs) and beside.parted:
        distance = LENGTH.show(beside.parted * part.most_stretch)
        message = (
            f"its shape keys part corners by up to {distance}, but they meet in the current shape, so "
            f"{packed.format.name} holds them as one vertex: turn such a key up a little before exporting"
        )
        yield Notice("shape-keys-joined", part.names[-1], message)
    yield from (replace(notice, object=mesh.name) for notice in packed.mesh.encoded.notices)


def missed(packed: PackedPart) -> list[str]:
    """What is left out though a material or the animation uses it, each as a clause."""
    part, mesh = packed.part, packed.part.mesh
    assigned = [part.materials[slot] for slot in packed.mesh.material_slots]
    used = {name or next(iter(mesh.colors), "") for material in assigned for name in material.layers}
    lost = [(noun, name) for kind, (_, _, noun) in _KINDS.items() for name in _layers(packed, kind)]
    lost += [("attribute", name) for name in mesh.unread]
    clauses = [f'its material uses the {noun} "{name}"' for noun, name in lost if name in used]
    return clauses + ["its shape keys are animated"] * (part.animated_keys and not packed.morph_names)


def _influences(packed: PackedPart) -> Iterator[Notice]:
    mesh = packed.part.mesh
    if not mesh.skin:
        return
    stored = packed.mesh.decoded.skin
    if not stored and packed.part.scattered:  # it is written in bind pose, and has a warning of its own for that
        return
    held = stored.weights.shape[1] if stored else 0
    if (lost := mesh.skin.weights[:, held:].sum(axis=1)).any():
        vertices = counted(int((lost > 0).sum()), "vertex", "vertices")
        message = (
            f"{vertices} with more than {counted(held, 'influence')}: up to {lost.max():.1%} of the weight is left out"
        )
        yield Notice("influences-left-out", mesh.name, message)


def _layers(packed: PackedPart, kind: str) -> list[str]:
    held = {layer.name for layer in packed.mesh.encoded.layers.values()}
    return [name for name in getattr(packed.part.mesh, kind) if name not in held]
