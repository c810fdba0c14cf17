// One dispatch a slot, one thread a vertex.

#ifdef SKIN_MATRIX
// What one set of four influences adds. SKIN_MATRIX is the sum of this over the layout's sets.
mat3x4 blended_set(vec4 joints, vec4 weights)
{
  VpInfluences influences;
  influences.joints = ivec4(joints);
  influences.weights = weights;
#  if JOINT_TABLE
  for (int i = 0; i < 4; i++) {
    influences.joints[i] = int(WORD(u_joint_table, influences.joints[i]));
  }
#  endif
  return blended(influences);
}
#endif

void main()
{
  int index = int(gl_GlobalInvocationID.x);
  if (index >= u_slot.first.w) {
    return;
  }
  VpVertex v = morphed(indexed_vertex(index), u_slot.first.x + index);
#ifdef SKIN_MATRIX
  v = transformed(v, SKIN_MATRIX(index));
#endif
  store(u_slot.first.x + index, v);
}
