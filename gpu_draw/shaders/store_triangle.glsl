void store_triangle(int index, uvec3 corners)
{
  for (int i = 0; i < 3; i++) {
    imageStore(u_indices, texel(3 * index + i), uvec4(corners[i]));
  }
}
