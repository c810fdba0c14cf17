// The shape of a mesh shader: one workgroup a cluster. It has 64 threads, so each takes two vertices and two triangles.

void main()
{
  int index = work_group();
  if (index >= u_count) {
    return;
  }
  VpDenseMesh m = vp_dense_mesh();
  VpDenseCluster cluster = vp_dense_cluster(m, uint(index));
  uint first_vertex = WORD(u_firsts, 2 * index);
  for (uint own = gl_LocalInvocationID.x; own < cluster.vertex_count; own += 64u) {
    VpVertex v = morphed(vp_decode_dense_vertex(m, cluster, own), int(first_vertex + own));
#if POSED
    mat3x4 skin = mat3x4(0.0);
    for (uint group = 0u; 4u * group < m.influences; group++) {
      skin += blended(vp_dense_influences(m, cluster, group, own));
    }
    v = transformed(v, skin);
#endif
    store(int(first_vertex + own), v);
  }
  for (uint own = gl_LocalInvocationID.x; own < cluster.triangle_count; own += 64u) {
    store_triangle(int(WORD(u_firsts, 2 * index + 1) + own), first_vertex + vp_dense_triangle(cluster, own));
  }
}
