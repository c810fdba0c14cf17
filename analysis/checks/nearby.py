"""What the checks between parts have in common."""

from collections.abc import Sequence

from ...encoding.parts import PackedPart
from ...model.messages import Notice
from ..contacts.cache import find_contacts
from ..contacts.search import Contact, Contacts


def contacts_of(parts: Sequence[PackedPart], code: str, sought: str) -> tuple[Contacts, Notice | None]:
    """All that this packing can have damaged, and the notice to give if the search stopped early."""
    contacts = find_contacts([packed.part for packed in parts], [packed.mesh.largest_displacement for packed in parts])
    message = f"so many triangles lie close together that only some were checked for {sought}"
    return contacts, None if contacts.complete else Notice(code, None, message)


def together(contact: Contact, parts: Sequence[PackedPart]) -> bool:
    """Whether both parts are rigid, or of one character. What else a bind pose happens to touch, it will leave."""
    first, second = (parts[index].part.rig for index in contact.parts)
    return (first and first.armature) == (second and second.armature)
