"""The settings that a .blend keeps."""
