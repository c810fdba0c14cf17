// Decodes the vertices of one mesh, a workgroup for each slot or cluster, into rows of 64 floats.

StructuredBuffer<uint> pieces : register(t0);  // slots or cluster headers
StructuredBuffer<uint> data : register(t1);    // vertices or cluster data
StructuredBuffer<uint> extra : register(t2);   // weights, or each cluster's first row
RWStructuredBuffer<float4> rows : register(u3);

uint vp_header_word(uint index) { return pieces[index]; }
uint vp_data_word(uint index) { return data[index]; }

#include "decode_types.hlsli"
#include "decode_vertex20.hlsli"
#include "decode_cluster.hlsli"

#define WORDS(from, at) uint4(from[at], from[at + 1], from[at + 2], from[at + 3])

[numthreads(64, 1, 1)]
void main(uint3 group : SV_GroupID, uint lane : SV_GroupIndex)
{
#if WEIGHT_BYTES
  uint slot = 17 * group.x, row = pieces[slot + 1] + lane;
  if (lane >= pieces[slot + 2]) return;
  VpVertex20 stored = vp_vertex20_from_words(WORDS(data, 5 * row), data[5 * row + 4]);
  float4 uv = asfloat(WORDS(pieces, slot + 13));
  VpVertex v = vp_decode_vertex20(stored, asfloat(WORDS(pieces, slot + 7)).xyz, asfloat(WORDS(pieces, slot + 10)).xyz, uv.xy, uv.zw);
#if WEIGHT_BYTES == 16
  VpInfluences skin = vp_decode_weights16(WORDS(extra, 4 * row));
#else
  VpInfluences skin = vp_decode_weights8(uint2(extra[2 * row], extra[2 * row + 1]));
#endif
#else
  VpCluster c = vp_cluster(group.x);
  if (lane >= c.vertex_count) return;
  uint row = extra[group.x] + lane;
  VpVertex v = vp_decode_cluster_vertex(c, lane);
  VpInfluences skin = vp_cluster_influences(c, 0, lane);
  rows[16 * row + 6] = vp_cluster_color(c, 0, lane);
  rows[16 * row + 7] = float4(vp_cluster_uv(c, 2, lane), 0, 0);
  rows[16 * row + 8] = float4(vp_cluster_triangle(c, lane % c.triangle_count), 0);
  rows[16 * row + 9] = float4(vp_cluster_box(group.x, float3(0, 0, 0)), 0);
  rows[16 * row + 10] = float4(vp_cluster_box(group.x, float3(1, 1, 1)), 0);
#endif
  rows[16 * row] = float4(v.position, 0);
  rows[16 * row + 1] = float4(v.normal, 0);
  rows[16 * row + 2] = v.tangent;
  rows[16 * row + 3] = float4(v.uv, 0, 0);
  rows[16 * row + 4] = float4(skin.joints);
  rows[16 * row + 5] = skin.weights;
}
