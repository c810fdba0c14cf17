// What the pre-skin passes share. Each decodes a format, morphs if MORPHED, skins if POSED, and writes a table of vertices.

int work_group()
{
  return int(gl_WorkGroupID.x + gl_WorkGroupID.y * gl_NumWorkGroups.x);
}

VpVertex morphed(VpVertex v, int index)
{
#if MORPHED
  v.position += FETCH(u_offsets, 2 * index).xyz;
  v.normal = normalize(v.normal + FETCH(u_offsets, 2 * index + 1).xyz);
#endif
  return v;
}

mat3x4 blended(VpInfluences influences)
{
  mat3x4 sum = mat3x4(0.0);
  for (int i = 0; i < 4; i++) {
    sum += influences.weights[i] * MATRIX(u_palette, influences.joints[i]);
  }
  return sum;
}

void store(int index, VpVertex v)
{
#if OTHER_UVS
  v.uv = FETCH(u_uvs, index).xy;
#endif
#if POSED && PRESKIN_BYTES == 20
  // The table keeps its shape, and gets the values that an engine reads back from its 20 bytes.
  v = vp_unpack_posed(v.position, vp_pack_posed(v), v.uv);
#endif
  imageStore(u_out, texel(3 * index), vec4(v.position, v.uv.x));
  imageStore(u_out, texel(3 * index + 1), vec4(v.normal, v.uv.y));
  imageStore(u_out, texel(3 * index + 2), v.tangent);
}
