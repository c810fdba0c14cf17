"""What the checks between parts have in common."""

from collections.abc import Sequence

from ...encoding.parts import PackedPart
from ...model.asset import Asset
from ...model.job import Job, run
from ...model.messages import Notice
from ..contacts.cache import find_contacts
from ..contacts.search import Contact, Contacts


def contacts_among(parts: Sequence[PackedPart], asset: Asset) -> Job[Contacts]:
    """All that this packing can have damaged. A check cannot stop for the window, so this is run before it too."""
    errors = [packed.mesh.largest_displacement for packed in parts]
    if not any(errors) and not any(packed.part.rig for packed in parts):  # as in floats: nothing has moved
        return Contacts([() for _ in parts], complete=True)
    return (yield from find_contacts([packed.part for packed in parts], errors, asset.cache))


def contacts_of(parts: Sequence[PackedPart], asset: Asset, code: str, sought: str) -> tuple[Contacts, Notice | None]:
    """Those, and the notice to give if the search stopped early."""
    contacts = run(contacts_among(parts, asset))
    message = (
        f"so many triangles lie close together that only some were checked for {sought}; "
        "delete copies that lie on one another, thin out the densest pile, or take fewer objects at a time"
    )
    return contacts, None if contacts.complete else Notice(code, None, message)


def together(contact: Contact, parts: Sequence[PackedPart]) -> bool:
    """Whether both parts are rigid, or of one character. What else a bind pose happens to touch, it will leave."""
    first, second = (parts[index].part.rig for index in contact.parts)
    return (first and first.armature) == (second and second.armature)
