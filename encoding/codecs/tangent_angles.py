"""A tangent as its angle about the normal, and the bitangent's sign. Codes are (2, V) int32."""

import numpy as np

from ...model.arrays import Floats, Ints


def encode(tangents: Floats, normals: Floats, scale: int) -> Ints:
    """The way round a square about the decoded `normals`, within two `scale` of zero; and 1 for a negative sign."""
    x, y = (np.einsum("iv,vi->v", axis, tangents[:, :3]) for axis in _frame(normals))
    turns = np.copysign(1 - x / np.maximum(np.abs(x) + np.abs(y), np.float32(1e-30)), y)
    codes = np.rint(turns * scale).astype(np.int32)
    return np.array([np.where(codes == -2 * scale, 2 * scale, codes), tangents[:, 3] < 0], np.int32)


def decode(codes: Ints, normals: Floats, scale: int) -> Floats:
    """A code beyond half a turn stands for the one a whole turn less."""
    turns = np.where(codes[0] > 2 * scale, codes[0] - 4 * scale, codes[0]).astype(np.float32)
    x = scale - np.abs(turns)
    first, second = _frame(normals)
    along = first * x + second * np.copysign(scale - np.abs(x), turns)
    along /= np.sqrt(along[0] * along[0] + along[1] * along[1] + along[2] * along[2])
    return np.column_stack([*along, (1 - 2 * codes[1]).astype(np.float32)])


def _frame(normals: Floats) -> tuple[Floats, Floats]:
    """Two (3, V) directions across each normal, by Duff et al., "Building an Orthonormal Basis, Revisited", 2017."""
    x, y, z = np.ascontiguousarray(normals.T)
    sign = np.where(z < 0, np.float32(-1), np.float32(1))
    a = -1 / (sign + z)
    b = x * y * a
    return np.array([1 + sign * x * x * a, sign * b, -sign * x]), np.array([b, sign + y * y * a, -y])
