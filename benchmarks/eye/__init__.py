"""The verdict against Cycles pictures of the worst places."""
