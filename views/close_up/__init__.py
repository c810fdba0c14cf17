"""A problem's worst place, source beside packed: where it is, the light that shows it, and the view."""
