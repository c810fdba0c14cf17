"""What a fit has saved, in words."""

from ..analysis.report import Report
from ..model.units import BYTES, change


def what_the_fit_saved(report: Report) -> str:
    if not (before := report.unfitted_bytes):
        return ""
    packed = report.totals.packed_bytes
    if (stored := _compressed_bytes(report)) is None:
        saved = f"The fit takes the meshes {_from_to(before, packed, ' with the usual bits')}."
    else:
        saved = f"The fit and compression take the meshes {_from_to(before, stored, ' with the usual bits')}."
        saved += f" On the GPU they take {BYTES.show(packed)}."
    images = [(own.source_bytes, own.stored_bytes) for own in report.images if own.source_bytes]
    before, after = sum(source for source, _ in images), sum(stored for _, stored in images)
    return f"{saved} The images go {_from_to(before, after)}." if after < before else saved


def meshes_saved(report: Report) -> str:
    """In short, as a remark on their packed size."""
    before, packed = report.unfitted_bytes, report.totals.packed_bytes
    if not before:
        return f"{change(report.totals.source_bytes, packed)} from {BYTES.show(report.totals.source_bytes)} unpacked"
    if (stored := _compressed_bytes(report)) is None:
        return f"{change(before, packed)} by the fit, from {BYTES.show(before)}"
    return f"{BYTES.show(stored)} in the file: {change(before, stored)} by the fit, from {BYTES.show(before)}"


def _compressed_bytes(report: Report) -> int | None:
    """Of the meshes in a .glb, where that is less than on the GPU: a fit then spares the file, and not the memory."""
    in_file = report.totals.file_bytes_by_content
    if report.totals.file_kind != ".glb" or report.importers or not in_file:
        return None
    stored = in_file.geometry + in_file.morphs
    return stored if stored < report.totals.packed_bytes else None


def _from_to(before: int, after: int, how: str = "") -> str:
    return f"from {BYTES.show(before)}{how} to {BYTES.show(after)} ({change(before, after)})"
