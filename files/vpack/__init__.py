"""The .vpack container."""
