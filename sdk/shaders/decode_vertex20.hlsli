// SPDX-License-Identifier: MIT
// The 20-byte vertex and its weight streams. Include decode_types.hlsli first.

// Serves as a vertex shader's input, with the layouts of vpack_d3d12.h.
struct VpVertex20 {
  uint4 position_flags : POSITION;
  uint2 uv : TEXCOORD;
  int2 normal : NORMAL;
  int2 tangent : TANGENT;
};

// From the five words of a vertex, read from a buffer or fetched as two attributes.
VpVertex20 vp_vertex20_from_words(uint4 first, uint last)
{
  VpVertex20 v;
  v.position_flags = uint4(vp_halves(first.x), vp_halves(first.y));
  v.uv = vp_halves(first.z);
  v.normal = vp_signed_halves(first.w);
  v.tangent = vp_signed_halves(last);
  return v;
}

float3 vp_octahedral(int2 code)
{
  float2 e = max(float2(code) / 32767.0, -1.0);
  float z = 1.0 - abs(e.x) - abs(e.y);
  float2 folded = (1.0 - abs(e.yx)) * float2(code.x < 0 ? -1.0 : 1.0, code.y < 0 ? -1.0 : 1.0);
  return normalize(float3(z < 0.0 ? folded : e, z));
}

// The offsets and scales are those of the vertex's slot.
VpVertex vp_decode_vertex20(VpVertex20 v, float3 position_offset, float3 position_scale, float2 uv_offset, float2 uv_scale)
{
  VpVertex decoded;
  decoded.position = position_offset + position_scale * float3(v.position_flags.xyz);
  decoded.normal = vp_octahedral(v.normal);
  decoded.tangent = float4(vp_octahedral(v.tangent), (v.position_flags.w & 1u) == 0u ? 1.0 : -1.0);
  decoded.uv = uv_offset + uv_scale * float2(v.uv);
  return decoded;
}

VpInfluences vp_decode_weights16(uint4 words)
{
  VpInfluences decoded;
  decoded.joints = int4(vp_halves(words.x), vp_halves(words.y));
  decoded.weights = float4(vp_halves(words.z), vp_halves(words.w)) / 65535.0;
  return decoded;
}

// These joints index the slot's part of the joint table.
VpInfluences vp_decode_weights8(uint2 words)
{
  VpInfluences decoded;
  decoded.joints = int4(vp_bytes(words.x));
  decoded.weights = float4(vp_bytes(words.y)) / 255.0;
  return decoded;
}
