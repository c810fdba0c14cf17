// SPDX-License-Identifier: MIT
// The baseline: 48-byte vertices, in the first stream. Only rigid meshes are drawn from it.

#define INDEXED

VpVertex indexed_vertex(uint v) { return from_full_vertex(FullVertices(source.streams[0]).at[v]); }
uint indexed_sets() { return 0u; }
VpInfluences indexed_influences(uint set, uint v) { return VpInfluences(ivec4(0), vec4(0.0)); }
