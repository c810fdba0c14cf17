// One dispatch a slot, one thread a vertex.

void main()
{
  int index = u_first + int(gl_GlobalInvocationID.x);
  if (index >= u_first + u_count) {
    return;
  }
  VpFlexSlot slot;
  slot.field_count = uint(u_field_count);
  slot.first_grid = uint(u_first_grid);
  VpVertex v = morphed(vp_decode_flex_vertex(slot, uint(index)), index);
#if POSED
  mat3x4 rows = blended(vp_flex_influences(slot, 0u, uint(index)));
  v = transformed(v, rows + blended(vp_flex_influences(slot, 1u, uint(index))));
#endif
  store(index, v);
}
