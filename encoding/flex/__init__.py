"""The flex format: ordinary vertex and index buffers, whose layout is data."""
