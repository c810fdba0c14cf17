"""Formats with an ordinary vertex buffer and 16-bit indices."""
