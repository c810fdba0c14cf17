"""From what the viewport shows to a Stage."""
