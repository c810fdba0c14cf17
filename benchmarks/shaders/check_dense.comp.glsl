// One workgroup a cluster with every attribute in use. Each thread writes all of a vertex, a triangle and the bounds.

layout(local_size_x = 128) in;

layout(std430, binding = 2) writeonly buffer Rows { vec4 rows[]; };

void main()
{
  VpDenseMesh m = vp_dense_mesh();
  VpDenseCluster c = vp_dense_cluster(m, gl_WorkGroupID.x);
  uint v = gl_LocalInvocationIndex % c.vertex_count;
  uint at = 24u * gl_GlobalInvocationID.x;
  VpVertex decoded = vp_decode_dense_vertex(m, c, v);
  rows[at++] = vec4(decoded.position, 0.0);
  rows[at++] = vec4(decoded.normal, 0.0);
  rows[at++] = decoded.tangent;
  for (uint map = 0u; map < 4u; map++) {
    rows[at++] = vec4(map == 0u ? decoded.uv : vp_dense_uv(m, c, map, v), 0.0, 0.0);
  }
  for (uint i = 0u; i < 2u; i++) {
    VpInfluences influences = vp_dense_influences(m, c, i, v);
    rows[at++] = vp_dense_color(m, c, i, v);
    rows[at++] = vp_dense_attribute(m, c, i, v);
    rows[at++] = vec4(influences.joints);
    rows[at++] = influences.weights;
  }
  for (uint i = 0u; i < 4u; i++) {
    rows[at + i] = vec4(0.0, 0.0, 0.0, 0.0);
  }
  for (uint record = 0u; record < vp_dense_morph_count(m, c); record++) {
    VpDenseMorph morph = vp_dense_morph(m, c, record, v);
    rows[at + 2u * vp_dense_morph_target(m, c, record)] = vec4(morph.position, 0.0);
    rows[at + 2u * vp_dense_morph_target(m, c, record) + 1u] = vec4(morph.normal, 0.0);
  }
  at += 4u;
  VpDenseBounds bounds = vp_dense_bounds(m, c.index);
  rows[at++] = vec4(vec3(vp_dense_triangle(c, gl_LocalInvocationIndex % c.triangle_count)), 0.0);
  rows[at++] = vec4(bounds.low, 0.0);
  rows[at++] = vec4(bounds.high, 0.0);
  rows[at++] = vec4(bounds.cone_axis, bounds.cone_cutoff);
  rows[at].x = vp_dense_faces_away(bounds, vec3(0.0, 0.0, -50.0)) ? 1.0 : 0.0;
}
