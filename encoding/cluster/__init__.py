"""The cluster format."""
