// Where a vertex shader gets its packed vertex from.

int vertex_index()
{
#if FETCH_CLUSTERS
  return int(WORD(u_indices, 3 * u_slot.first.y + gl_VertexID));
#else
  return u_slot.first.x + gl_VertexID;
#endif
}

VpVertex packed_vertex(int index)
{
#if FETCH_ATTRIBUTES
  return indexed_vertex(index);
#else
  return VERTEX(u_vertices, index);
#endif
}
