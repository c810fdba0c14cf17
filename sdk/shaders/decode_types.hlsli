// SPDX-License-Identifier: MIT
// What both formats decode to.

struct VpVertex {
  float3 position;
  float3 normal;
  float4 tangent;  // w is the bitangent's sign; all zero from a format that stores no tangents
  float2 uv;
};

struct VpInfluences {
  int4 joints;
  float4 weights;
};

uint2 vp_halves(uint word)
{
  return uint2(word & 0xFFFFu, word >> 16);
}

int2 vp_signed_halves(uint word)
{
  return asint(uint2(word << 16, word)) >> 16;
}

uint4 vp_bytes(uint word)
{
  return uint4(word, word >> 8, word >> 16, word >> 24) & 0xFFu;
}
