// SPDX-License-Identifier: MIT
// The 20-byte vertex and its weight streams. Include decode_types.glsl first.

// In HLSL it serves as a vertex shader's input, with the layouts of vpack_d3d12.h.
struct VpVertex20 {
  uvec4 position_flags;  // HLSL semantic: POSITION
  uvec2 uv;              // HLSL semantic: TEXCOORD
  ivec2 normal;          // HLSL semantic: NORMAL
  ivec2 tangent;         // HLSL semantic: TANGENT
};

// From the five words of a vertex, read from a buffer or fetched as two attributes.
VpVertex20 vp_vertex20_from_words(uvec4 first, uint last)
{
  VpVertex20 v;
  v.position_flags = uvec4(vp_halves(first.x), vp_halves(first.y));
  v.uv = vp_halves(first.z);
  v.normal = vp_signed_halves(first.w);
  v.tangent = vp_signed_halves(last);
  return v;
}

vec3 vp_octahedral(ivec2 code)
{
  vec2 e = max(vec2(code) / 32767.0, -1.0);
  float z = 1.0 - abs(e.x) - abs(e.y);
  if (z < 0.0) {
    e = (1.0 - abs(e.yx)) * vec2(code.x < 0 ? -1.0 : 1.0, code.y < 0 ? -1.0 : 1.0);
  }
  return normalize(vec3(e, z));
}

// The offsets and scales are those of the vertex's slot.
VpVertex vp_decode_vertex20(VpVertex20 v, vec3 position_offset, vec3 position_scale, vec2 uv_offset, vec2 uv_scale)
{
  VpVertex decoded;
  decoded.position = position_offset + position_scale * vec3(v.position_flags.xyz);
  decoded.normal = vp_octahedral(v.normal);
  decoded.tangent = vec4(vp_octahedral(v.tangent), (v.position_flags.w & 1u) == 0u ? 1.0 : -1.0);
  decoded.uv = uv_offset + uv_scale * vec2(v.uv);
  return decoded;
}

VpInfluences vp_decode_weights16(uvec4 words)
{
  VpInfluences decoded;
  decoded.joints = ivec4(vp_halves(words.x), vp_halves(words.y));
  decoded.weights = vec4(vp_halves(words.z), vp_halves(words.w)) / 65535.0;
  return decoded;
}

// These joints index the slot's part of the joint table.
VpInfluences vp_decode_weights8(uvec2 words)
{
  VpInfluences decoded;
  decoded.joints = ivec4(vp_bytes(words.x));
  decoded.weights = vec4(vp_bytes(words.y)) / 255.0;
  return decoded;
}
