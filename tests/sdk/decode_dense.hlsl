// Writes the rows that benchmarks/shaders/check_dense.comp.glsl does.

StructuredBuffer<uint> headers : register(t0);
StructuredBuffer<uint> data : register(t1);
RWStructuredBuffer<float4> rows : register(u2);

uint vp_header_word(uint index) { return headers[index]; }
uint vp_data_word(uint index) { return data[index]; }

#include "decode_types.hlsli"
#include "decode_dense.hlsli"

[numthreads(128, 1, 1)]
void main(uint3 group : SV_GroupID, uint lane : SV_GroupIndex)
{
  VpDenseMesh m = vp_dense_mesh();
  VpDenseCluster c = vp_dense_cluster(m, group.x);
  uint v = lane % c.vertex_count;
  uint at = 24u * (128u * group.x + lane);
  VpVertex decoded = vp_decode_dense_vertex(m, c, v);
  rows[at++] = float4(decoded.position, 0.0);
  rows[at++] = float4(decoded.normal, 0.0);
  rows[at++] = decoded.tangent;
  for (uint map = 0u; map < 4u; map++) {
    rows[at++] = float4(map == 0u ? decoded.uv : vp_dense_uv(m, c, map, v), 0.0, 0.0);
  }
  for (uint i = 0u; i < 2u; i++) {
    VpInfluences influences = vp_dense_influences(m, c, i, v);
    rows[at++] = vp_dense_color(m, c, i, v);
    rows[at++] = vp_dense_attribute(m, c, i, v);
    rows[at++] = float4(influences.joints);
    rows[at++] = influences.weights;
  }
  for (uint i = 0u; i < 4u; i++) {
    rows[at + i] = float4(0.0, 0.0, 0.0, 0.0);
  }
  for (uint record = 0u; record < vp_dense_morph_count(m, c); record++) {
    VpDenseMorph morph = vp_dense_morph(m, c, record, v);
    rows[at + 2u * vp_dense_morph_target(m, c, record)] = float4(morph.position, 0.0);
    rows[at + 2u * vp_dense_morph_target(m, c, record) + 1u] = float4(morph.normal, 0.0);
  }
  at += 4u;
  VpDenseBounds bounds = vp_dense_bounds(m, c.index);
  rows[at++] = float4(float3(vp_dense_triangle(c, lane % c.triangle_count)), 0.0);
  rows[at++] = float4(bounds.low, 0.0);
  rows[at++] = float4(bounds.high, 0.0);
  rows[at++] = float4(bounds.cone_axis, bounds.cone_cutoff);
  rows[at].x = vp_dense_faces_away(bounds, float3(0.0, 0.0, -50.0)) ? 1.0 : 0.0;
}
