// The unpacked mesh with all its influences, posed for comparison.

void main()
{
  int index = 64 * work_group() + int(gl_LocalInvocationID.x);
  if (index >= u_count) {
    return;
  }
  mat3x4 skin = u_groups == 0 ? mat3x4(1.0) : mat3x4(0.0);
  for (int at = 2 * u_groups * index; at < 2 * u_groups * (index + 1); at += 2) {
    VpInfluences influences;
    influences.joints = ivec4(FETCH(u_influences, at));
    influences.weights = FETCH(u_influences, at + 1);
    skin += blended(influences);
  }
  store(index, transformed(morphed(VERTEX(u_source, index), index), skin));
}
