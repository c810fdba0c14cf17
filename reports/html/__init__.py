"""Results as a self-contained page."""
