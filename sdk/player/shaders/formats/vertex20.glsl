// SPDX-License-Identifier: MIT
// The streams are the slot's record, its vertices, its weights, and the file's joint tables.
// The details are the size of a vertex's weights, and the slot's first entry in those tables.

#include "decode_vertex20.glsl"

#define INDEXED

layout(buffer_reference, scalar, buffer_reference_align = 4) readonly buffer Slot {
  uint counts[7];
  vec3 position_offset, position_scale;
  vec2 uv_offset, uv_scale;
};

struct Stored { uvec4 first; uint last; };
ARRAY(Vertices, Stored);
ARRAY(Weights16, uvec4);
ARRAY(Weights8, uvec2);

VpVertex indexed_vertex(uint v)
{
  Slot slot = Slot(source.streams[0]);
  Stored stored = Vertices(source.streams[1]).at[v];
  return vp_decode_vertex20(vp_vertex20_from_words(stored.first, stored.last),
                            slot.position_offset, slot.position_scale, slot.uv_offset, slot.uv_scale);
}

uint indexed_sets() { return 1u; }

VpInfluences indexed_influences(uint set, uint v)
{
  if (source.details.x == 16u) {
    return vp_decode_weights16(Weights16(source.streams[2]).at[v]);
  }
  VpInfluences influences = vp_decode_weights8(Weights8(source.streams[2]).at[v]);
  for (int i = 0; i < 4; i++) {
    uint entry = source.details.y + uint(influences.joints[i]);
    influences.joints[i] = int(source.streams[3].at[entry / 2u] >> 16u * (entry & 1u) & 0xFFFFu);
  }
  return influences;
}
