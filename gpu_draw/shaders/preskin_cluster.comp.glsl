// The shape of a mesh shader: one workgroup a cluster, one thread a vertex and a triangle.

void main()
{
  int index = work_group();
  if (index >= u_count) {
    return;
  }
  VpCluster cluster = vp_cluster(uint(index));
  uint first_vertex = WORD(u_firsts, 2 * index);
  uint lane = gl_LocalInvocationID.x;
  if (lane < cluster.vertex_count) {
    VpVertex v = morphed(vp_decode_cluster_vertex(cluster, lane), int(first_vertex + lane));
#if POSED
    mat3x4 skin = mat3x4(0.0);
    for (uint group = 0u; group < cluster.skin_attributes; group++) {
      skin += blended(vp_cluster_influences(cluster, group, lane));
    }
    v = transformed(v, skin);
#endif
    store(int(first_vertex + lane), v);
  }
  if (lane < cluster.triangle_count) {
    store_triangle(int(WORD(u_firsts, 2 * index + 1) + lane), first_vertex + vp_cluster_triangle(cluster, lane));
  }
}
