"""Playing a scene's animation without touching the scene."""
