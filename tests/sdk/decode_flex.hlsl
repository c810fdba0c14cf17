// One group a vertex, or a delta. With a few names replaced, the same text is the test of the GLSL.

StructuredBuffer<uint> words : register(t0);  // where each section begins, the count of fields, and then the sections
RWStructuredBuffer<float4> rows : register(u1);

uint vp_flex_field_word(uint index) { return words[words[0] + index]; }
uint vp_flex_grid_word(uint index) { return words[words[1] + index]; }
uint vp_flex_vertex_word(uint index) { return words[words[2] + index]; }
uint vp_flex_morph_word(uint index) { return words[words[3] + index]; }
uint vp_flex_delta_word(uint index) { return words[words[4] + index]; }

#define VP_FLEX_MORPHS
#include "decode_types.hlsli"
#include "decode_flex.hlsli"

void decode(uint vertex)
{
  VpFlexSlot slot;
  slot.field_count = words[6];
  slot.first_grid = words[words[5] + vertex];
  VpVertex v = vp_decode_flex_vertex(slot, vertex);
  uint at = 17u * vertex;
  rows[at++] = float4(v.position, 0.0);
  rows[at++] = float4(v.normal, 0.0);
  rows[at++] = v.tangent;
  for (uint map = 0u; map < 4u; map++) {
    rows[at++] = map == 0u ? float4(v.uv, 0.0, 0.0) : vp_flex_layer(slot, VP_FLEX_UV0 + map, vertex);
  }
  for (uint i = 0u; i < 2u; i++) {
    VpInfluences influences = vp_flex_influences(slot, i, vertex);
    rows[at++] = vp_flex_layer(slot, VP_FLEX_COLOR0 + i, vertex);
    rows[at++] = vp_flex_layer(slot, VP_FLEX_ATTRIBUTE0 + i, vertex);
    rows[at++] = float4(influences.joints);
    rows[at++] = influences.weights;
  }
  if (vertex < vp_flex_delta_count(1u)) {
    VpFlexDelta delta = vp_flex_delta(1u, vertex);
    rows[17u * delta.vertex_id + 15u] = float4(delta.position, 0.0);
    rows[17u * delta.vertex_id + 16u] = float4(delta.normal, 0.0);
  }
}

[numthreads(1, 1, 1)]
void main(uint3 group : SV_GroupID) { decode(group.x); }
