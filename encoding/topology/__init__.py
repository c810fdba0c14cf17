"""How triangles and vertices hang together: welding, tangents and clustering."""
