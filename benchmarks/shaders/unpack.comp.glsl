// One workgroup a cluster, one thread a vertex and a triangle.

layout(local_size_x = THREADS) in;

layout(std430, binding = 2) readonly restrict buffer Firsts { uvec2 firsts[]; };  // vertex, triangle
layout(std430, binding = 3) writeonly restrict buffer Positions { vec4 positions_u[]; };
layout(std430, binding = 4) writeonly restrict buffer Normals { vec4 normals_v[]; };
layout(std430, binding = 5) writeonly restrict buffer Indices { uint indices[]; };

// Without KEEP, a store hangs on a test that next to nothing passes: the compiler must still decode all it would store.
bool kept(uvec4 bits)
{
  return KEEP == 1 || (bits.x ^ bits.y ^ bits.z ^ bits.w) == 0xDEADBEEFu;
}

void main()
{
  uvec2 first = firsts[gl_WorkGroupID.y * uint(CLUSTERS) + gl_WorkGroupID.x];
  uint lane = gl_LocalInvocationID.x;
  // Spare threads repeat the last element, so that no load waits behind a branch or a store.
#if DENSE
  VpDenseMesh mesh = vp_dense_mesh();
  VpDenseCluster cluster = vp_dense_cluster(mesh, gl_WorkGroupID.x);
  VpVertex v = vp_decode_dense_vertex(mesh, cluster, min(lane, cluster.vertex_count - 1u));
  uvec3 corners = first.x + vp_dense_triangle(cluster, min(lane, cluster.triangle_count - 1u));
#else
  VpCluster cluster = vp_cluster(gl_WorkGroupID.x);
  VpVertex v = vp_decode_cluster_vertex(cluster, min(lane, cluster.vertex_count - 1u));
  uvec3 corners = first.x + vp_cluster_triangle(cluster, min(lane, cluster.triangle_count - 1u));
#endif
  vec4 position_u = vec4(v.position, v.uv.x);
  vec4 normal_v = vec4(v.normal, v.uv.y);
  if (!kept(floatBitsToUint(position_u) ^ floatBitsToUint(normal_v) ^ uvec4(corners, 0u))) {
    return;
  }
  if (lane < cluster.vertex_count) {
    positions_u[first.x + lane] = position_u;
    normals_v[first.x + lane] = normal_v;
  }
  if (lane < cluster.triangle_count) {
    for (uint i = 0u; i < 3u; i++) {
      indices[3u * (first.y + lane) + i] = corners[i];
    }
  }
}
