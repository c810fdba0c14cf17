uint vp_flex_field_word(uint index)
{
  return WORD(u_fields, index);
}

uint vp_flex_grid_word(uint index)
{
  return WORD(u_grids, index);
}

uint vp_flex_vertex_word(uint index)
{
  return WORD(u_words, index);
}
