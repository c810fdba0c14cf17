// SPDX-License-Identifier: MIT
// What every format decodes to, and the parts of a word.

struct VpVertex {
  vec3 position;
  vec3 normal;
  vec4 tangent;  // w is the bitangent's sign; all zero from a format that stores no tangents
  vec2 uv;
};

struct VpInfluences {
  ivec4 joints;
  vec4 weights;
};

uvec2 vp_halves(uint word)
{
  return uvec2(word & 0xFFFFu, word >> 16);
}

ivec2 vp_signed_halves(uint word)
{
  return ivec2(uvec2(word << 16, word)) >> 16;
}

uvec4 vp_bytes(uint word)
{
  return uvec4(word, word >> 8, word >> 16, word >> 24) & 0xFFu;
}
