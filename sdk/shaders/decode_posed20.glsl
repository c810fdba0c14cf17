// SPDX-License-Identifier: MIT
// The packed pre-skin vertex, in 20 bytes: a float32 position, then the two words below. Skinning leaves UVs alone, so
// they are read from the mesh itself.

vec2 vp_posed_fold(vec2 e)
{
  return (1.0 - abs(e.yx)) * vec2(e.x < 0.0 ? -1.0 : 1.0, e.y < 0.0 ? -1.0 : 1.0);
}

// Octahedral, as two signed codes from -steps to steps.
ivec2 vp_posed_code(vec3 direction, float steps)
{
  vec3 d = direction / max(abs(direction.x) + abs(direction.y) + abs(direction.z), 1e-30);
  return ivec2(floor((d.z < 0.0 ? vp_posed_fold(d.xy) : d.xy) * steps + 0.5));
}

vec3 vp_posed_direction(ivec2 code, float steps)
{
  vec2 e = vec2(code) / steps;
  float z = 1.0 - abs(e.x) - abs(e.y);
  return normalize(vec3(z < 0.0 ? vp_posed_fold(e) : e, z));
}

// The first word is the normal, 16:16. The second is the tangent, 15:15, and above it the bitangent's sign: 1, -1, or 0
// where there is no tangent.
uvec2 vp_pack_posed(VpVertex v)
{
  ivec2 normal = vp_posed_code(v.normal, 32767.0) & 0xFFFF;
  ivec2 tangent = vp_posed_code(v.tangent.xyz, 16383.0) & 0x7FFF;
  return uvec2(normal.x | normal.y << 16, tangent.x | tangent.y << 15 | int(v.tangent.w) << 30);
}

VpVertex vp_unpack_posed(vec3 position, uvec2 words, vec2 uv)
{
  ivec2 bits = ivec2(words);
  float bitangent_sign = float(bits.y >> 30);
  VpVertex v;
  v.position = position;
  v.normal = vp_posed_direction(ivec2(bits.x << 16, bits.x) >> 16, 32767.0);
  v.tangent.xyz = abs(bitangent_sign) * vp_posed_direction(ivec2(bits.y << 17, bits.y << 2) >> 17, 16383.0);
  v.tangent.w = bitangent_sign;
  v.uv = uv;
  return v;
}
