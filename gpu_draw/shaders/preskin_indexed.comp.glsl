// One dispatch a slot, one thread a vertex.

void main()
{
  int index = int(gl_GlobalInvocationID.x);
  if (index >= u_slot.first.w) {
    return;
  }
  VpVertex v = morphed(indexed_vertex(index), u_slot.first.x + index);
#ifdef HAS_WEIGHTS
  VpInfluences influences;
  influences.joints = ivec4(vp_joints(index));
  influences.weights = vp_weights(index);
#  if JOINT_TABLE
  for (int i = 0; i < 4; i++) {
    influences.joints[i] = int(WORD(u_joint_table, influences.joints[i]));
  }
#  endif
  v = transformed(v, blended(influences));
#endif
  store(u_slot.first.x + index, v);
}
