"""From what the viewport shows to an Asset."""
