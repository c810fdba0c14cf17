// SPDX-License-Identifier: MIT
// The cluster format. Include decode_types.glsl and define these two first; each gives one little-endian word of a mesh:
//   uint vp_header_word(uint index);
//   uint vp_data_word(uint index);

struct VpCluster {
  uint vertex_count;
  uint triangle_count;
  uint uv_channels;
  uint color_channels;
  uint skin_attributes;
  ivec3 anchor;
  uvec3 bits;
  float spacing;  // 2 to the exponent
  // The word at which each section begins.
  uint positions;
  uint normals;
  uint uvs;
  uint colors;
  uint skins;
  uint triangles;
};

VpCluster vp_cluster(uint index)
{
  uint at = 8u * index;
  uvec4 words = uvec4(vp_header_word(at), vp_header_word(at + 1u), vp_header_word(at + 2u), vp_header_word(at + 3u));
  VpCluster c;
  c.vertex_count = ((words.x >> 24) & 63u) + 1u;
  c.triangle_count = ((words.y >> 24) & 63u) + 1u;
  c.uv_channels = words.y >> 30;
  c.color_channels = words.w & 3u;
  c.skin_attributes = words.x >> 30;
  c.anchor = ivec3(words.xyz << 8) >> 8;
  c.bits = ((words.www >> uvec3(2u, 6u, 10u)) & 15u) + 1u;
  c.spacing = intBitsToFloat(((int(words.z) >> 24) + 127) << 23);  // exp2 need not be exact
  c.positions = 2u * vp_header_word(at + 7u);
  c.normals = c.positions + (c.vertex_count * (c.bits.x + c.bits.y + c.bits.z) + 31u) / 32u;
  c.uvs = c.normals + (3u * c.vertex_count + 1u) / 2u;
  c.colors = c.uvs + 2u * c.uv_channels * c.vertex_count;
  c.skins = c.colors + c.color_channels * c.vertex_count;
  c.triangles = c.skins + 8u * c.skin_attributes * c.vertex_count;
  return c;
}

// The 32 bits that begin `bit` bits into a section. The format keeps the second word inside the cluster.
uint vp_bits_at(uint section, uint bit)
{
  uint at = section + (bit >> 5);
  uint shift = bit & 31u;
  return (vp_data_word(at) >> shift) | ((vp_data_word(at + 1u) << 1) << (31u - shift));
}

vec3 vp_cluster_position(VpCluster c, uint v)
{
  uint bit = v * (c.bits.x + c.bits.y + c.bits.z);
  uint xy = vp_bits_at(c.positions, bit);
  uvec3 offset = uvec3(xy, xy >> c.bits.x, vp_bits_at(c.positions, bit + c.bits.x + c.bits.y));
  return vec3(c.anchor + ivec3(offset & ((uvec3(1u, 1u, 1u) << c.bits) - 1u))) * c.spacing;
}

vec3 vp_cluster_normal(VpCluster c, uint v)
{
  // Three halves always lie within two words.
  uint at = c.normals + 3u * v / 2u;
  ivec4 halves = ivec4(vp_signed_halves(vp_data_word(at)), vp_signed_halves(vp_data_word(at + 1u)));
  return normalize(max(vec3((v & 1u) == 0u ? halves.xyz : halves.yzw) / 32767.0, -1.0));
}

vec2 vp_cluster_uv(VpCluster c, uint channel, uint v)
{
  uint at = c.uvs + 2u * (channel * c.vertex_count + v);
  return uintBitsToFloat(uvec2(vp_data_word(at), vp_data_word(at + 1u)));
}

vec4 vp_cluster_color(VpCluster c, uint channel, uint v)
{
  return vec4(vp_bytes(vp_data_word(c.colors + channel * c.vertex_count + v))) / 255.0;
}

VpInfluences vp_cluster_influences(VpCluster c, uint group, uint v)
{
  uint at = c.skins + 8u * (group * c.vertex_count + v);
  VpInfluences decoded;
  for (uint i = 0u; i < 4u; i++) {
    decoded.joints[i] = int(vp_data_word(at + i));
    decoded.weights[i] = uintBitsToFloat(vp_data_word(at + 4u + i));
  }
  return decoded;
}

uvec3 vp_cluster_triangle(VpCluster c, uint index)
{
  uint corners = vp_bits_at(c.triangles, 18u * index);
  return uvec3(corners, corners >> 6, corners >> 12) & 63u;
}

VpVertex vp_decode_cluster_vertex(VpCluster c, uint v)
{
  VpVertex decoded;
  decoded.position = vp_cluster_position(c, v);
  decoded.normal = vp_cluster_normal(c, v);
  decoded.tangent = vec4(0.0, 0.0, 0.0, 0.0);
  decoded.uv = vec2(0.0, 0.0);
  if (c.uv_channels != 0u) {  // not `?:`, which reads both sides before HLSL 2021
    decoded.uv = vp_cluster_uv(c, 0u, v);
  }
  return decoded;
}

// A point of the cluster's box: its least corner at (0, 0, 0), its greatest at (1, 1, 1).
vec3 vp_cluster_box(uint index, vec3 corner)
{
  VpCluster c = vp_cluster(index);
  uvec2 middle = vp_halves(vp_header_word(8u * index + 5u));
  vec3 low = vec3(c.anchor + ivec3(vp_halves(vp_header_word(8u * index + 4u)), middle.x));
  vec3 high = vec3(c.anchor + ivec3(middle.y, vp_halves(vp_header_word(8u * index + 6u))));
  return mix(low, high, corner) * c.spacing;
}
