"""Storing a .glb's images in fewer bytes and texels. It follows the other transforms, since it needs the materials."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...analysis.settings import Settings
from ...gltf.textures.factors import make_factors
from ...gltf.textures.slots import slots_of
from ...gltf.textures.uses import Use, uses_by_image
from ...model.arrays import Ints, digest_of
from ...model.asset import Asset
from ...model.images import ImageFile
from ...model.job import Job, Progress, as_step
from ...model.material_table import MaterialTable, SampledImage
from ...model.messages import Notice
from ...model.units import BYTES
from ...scene.images.codec import decode
from .listing import A_FACTOR, equal_to, listed_images, outcome_of
from .needs import needs_of
from .parts import with_blurs, with_stored_images
from .recoding import Recoded, recode


class _Texels(NamedTuple):
    """What can be told of an image without knowing its uses."""

    digest: bytes
    low: Ints  # (4,) in each channel
    high: Ints


def store_images(asset: Asset, settings: Settings) -> Job[Asset]:
    """The asset must have its material table. An image is fitted if all the objects that sample it are."""
    table, options, notices = asset.material_table, settings.pack, list[Notice]()
    assert table
    uses = uses_by_image(asset, table)
    readable = [image for image in uses if all(image.size)]
    fitted = [image for image in readable if all(_is_fitted(use, settings) for use in uses[image])]
    texels = {}
    for done, image in enumerate(fitted):
        job = asset.cache.job(("texels", image.digest), partial(_texels_of, image))
        texels[image] = yield from as_step(job, Progress("Reading images", done, len(fitted)))
    firsts = {own.digest: image for image, own in reversed(texels.items())}
    equal = {image: firsts[own.digest] for image, own in texels.items()}
    table = _with_images(_with_factors(table, texels), equal)

    wanted = options.textures
    if wanted == "webp" and (engine := options.target.engine):
        wanted = "jpeg"
        message = f"a .glb for {engine.label} requires no extension, so its images are JPEG and not WebP"
        notices.append(Notice("settings-not-used", None, message))
    left = uses_by_image(asset, table) if fitted else uses
    recoded: dict[ImageFile, Recoded] = {}
    for done, image in enumerate(left):
        if image in readable and (wanted != "keep" or image in fitted or _is_over_cap(image, settings)):
            recoding = _recoded(left[image], asset, settings, wanted, image in fitted)
            recoded[image] = yield from as_step(recoding, Progress("Packing images", done, len(left)))
    notices += (*_over_cap(recoded, settings), *_grown(recoded))

    outcomes = {image: A_FACTOR for image in uses if image not in left}
    outcomes |= {image: equal_to(first) for image, first in equal.items() if first is not image and first in left}
    outcomes |= {image: outcome_of(image, recoded.get(image, Recoded(image)), own) for image, own in left.items()}
    images = yield from listed_images(uses, outcomes, asset.cache)
    new = {image: own.image for image, own in recoded.items() if own.image.digest != image.digest}
    blurred = [(use, own.image) for image, own in recoded.items() if own.is_blurred for use in left[image]]
    parts = with_blurs(asset.parts, blurred, settings)
    return replace(
        asset,
        parts=tuple(with_stored_images(part, table, new) for part in parts) if fitted or new else asset.parts,
        material_table=_with_images(table, new),
        images=images,
        notices=(*asset.notices, *notices),
    )


def _is_fitted(use: Use, settings: Settings) -> bool:
    of_parts = (settings.for_object(*part.names) for part in use.parts)
    return all(own.is_fitted and own.pack.fit_images for own in of_parts)


def _texels_of(image: ImageFile) -> Job[_Texels]:
    pixels = yield from decode(image)
    low, high = pixels.min(axis=0).min(axis=0), pixels.max(axis=0).max(axis=0)  # by rows first, which is much faster
    return _Texels(digest_of(pixels), low.astype(np.int32), high.astype(np.int32))


def _with_factors(table: MaterialTable, texels: Mapping[ImageFile, _Texels]) -> MaterialTable:
    if not texels:
        return table
    materials = copy.deepcopy(table.materials)
    for slot in [slot for material in materials for slot in slots_of(material)]:
        if own := texels.get(table.textures[slot.info["index"]].image):
            make_factors(slot, own.low, own.high)
    return replace(table, materials=materials)


def _with_images(table: MaterialTable, new: Mapping[ImageFile, ImageFile]) -> MaterialTable:
    textures = (SampledImage(new.get(image, image), sampler) for image, sampler in table.textures)
    return replace(table, textures=tuple(textures))


def _recoded(uses: Sequence[Use], asset: Asset, settings: Settings, wanted: str, is_fitted: bool) -> Job[Recoded]:
    image = uses[0].image
    needs = yield from needs_of(uses, settings, is_fitted, asset.cache)
    if wanted == "keep" and not needs.level:
        return Recoded(image, reason=needs.exact)
    key = "recoded", image.name, image.digest, needs.key, wanted
    return (yield from asset.cache.job(key, partial(recode, image, needs, wanted)))


def _is_over_cap(image: ImageFile, settings: Settings) -> bool:
    return max(image.size) > (settings.pack.max_texture_size or np.inf)


def _over_cap(recoded: Mapping[ImageFile, Recoded], settings: Settings) -> Iterator[Notice]:
    for own in (own for own in recoded.values() if _is_over_cap(own.image, settings)):
        message = f'the image "{own.image.name}" is larger than max-texture-size, but stays exact since {own.reason}'
        yield Notice("image-kept-exact", None, message)


def _grown(recoded: Mapping[ImageFile, Recoded]) -> Iterator[Notice]:
    """The cap comes first, since a device may not take more texels."""
    for source, own in recoded.items():
        if len(own.image.content) > len(source.content):
            before, after = (BYTES.show(len(image.content)) for image in (source, own.image))
            message = (
                f'max-texture-size saves video memory on "{source.name}", but its file grows from {before} to {after}'
            )
            yield Notice("image-grew", None, message)
