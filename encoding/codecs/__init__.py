"""How one attribute of a vertex is stored."""
