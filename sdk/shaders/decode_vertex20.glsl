// SPDX-License-Identifier: MIT
// The 20-byte vertex and its weight streams.

struct VpVertex20 {
  uvec4 position_flags;
  uvec2 uv;
  ivec2 normal;
  ivec2 tangent;
};

// From the five words of a vertex, read from a buffer or fetched as two attributes.
VpVertex20 vp_vertex20_from_words(uvec4 first, uint last)
{
  VpVertex20 v;
  v.position_flags = uvec4(first.x & 0xFFFFu, first.x >> 16, first.y & 0xFFFFu, first.y >> 16);
  v.uv = uvec2(first.z & 0xFFFFu, first.z >> 16);
  v.normal = ivec2(int(first.w << 16), int(first.w)) >> 16;
  v.tangent = ivec2(int(last << 16), int(last)) >> 16;
  return v;
}

vec3 vp_octahedral(ivec2 code)
{
  vec2 e = max(vec2(code) / 32767.0, vec2(-1.0));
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
  uvec4 shifts = uvec4(0u, 16u, 0u, 16u);
  VpInfluences decoded;
  decoded.joints = ivec4((words.xxyy >> shifts) & 0xFFFFu);
  decoded.weights = vec4((words.zzww >> shifts) & 0xFFFFu) / 65535.0;
  return decoded;
}

// These joints index the slot's part of the joint table.
VpInfluences vp_decode_weights8(uvec2 words)
{
  uvec4 shifts = uvec4(0u, 8u, 16u, 24u);
  VpInfluences decoded;
  decoded.joints = ivec4((words.xxxx >> shifts) & 0xFFu);
  decoded.weights = vec4((words.yyyy >> shifts) & 0xFFu) / 255.0;
  return decoded;
}
