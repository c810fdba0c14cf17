"""A few of the benchmark's seeded scenes: what the checks flag differs in a picture, and what they pass does not."""

import pytest

pytestmark = pytest.mark.once


def test_fighting(gpu_context):
    from vertpack.benchmarks.agreement import judged_decals

    decals = [decal for seed in range(4) for decal in judged_decals(seed) if decal.was_clean]
    flagged = [decal for decal in decals if decal.flagged]
    assert 5 < len(flagged) < len(decals) / 2
    assert sum(decal.shows_from_afar for decal in flagged) >= 0.75 * len(flagged)
    assert not any(decal.shows or decal.shows_from_afar for decal in decals if not decal.flagged)


def test_wrong_texels(gpu_context):
    from vertpack.benchmarks.agreement import judged_faces

    nearest, kept = ([face for seed in range(6) for face in judged_faces(seed, kept)] for kept in (False, True))
    assert sum(face.flagged for face in nearest) > 10 * sum(face.flagged for face in kept)
    assert all(face.changed > 0.2 if face.flagged else face.changed < 0.44 for face in nearest + kept)
