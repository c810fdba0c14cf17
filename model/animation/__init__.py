"""Nodes, skins and clips as plain data."""
