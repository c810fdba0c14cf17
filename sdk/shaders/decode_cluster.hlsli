// SPDX-License-Identifier: MIT
// The cluster format. Include decode_types.hlsli and define these two first; each gives one word of a mesh:
//   uint vp_header_word(uint index);
//   uint vp_data_word(uint index);

struct VpCluster {
  uint vertex_count;
  uint triangle_count;
  uint uv_channels;
  uint color_channels;
  uint skin_attributes;
  int3 anchor;
  uint3 bits;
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
  uint4 words = uint4(vp_header_word(at), vp_header_word(at + 1u), vp_header_word(at + 2u), vp_header_word(at + 3u));
  VpCluster c;
  c.vertex_count = ((words.x >> 24) & 63u) + 1u;
  c.triangle_count = ((words.y >> 24) & 63u) + 1u;
  c.uv_channels = words.y >> 30;
  c.color_channels = words.w & 3u;
  c.skin_attributes = words.x >> 30;
  c.anchor = asint(words.xyz << 8) >> 8;
  c.bits = ((words.www >> uint3(2u, 6u, 10u)) & 15u) + 1u;
  c.spacing = asfloat(((asint(words.z) >> 24) + 127) << 23);  // exp2 need not be exact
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

float3 vp_cluster_position(VpCluster c, uint v)
{
  uint bit = v * (c.bits.x + c.bits.y + c.bits.z);
  uint xy = vp_bits_at(c.positions, bit);
  uint3 offset = uint3(xy, xy >> c.bits.x, vp_bits_at(c.positions, bit + c.bits.x + c.bits.y));
  return float3(c.anchor + int3(offset & ((uint3(1u, 1u, 1u) << c.bits) - 1u))) * c.spacing;
}

float3 vp_cluster_normal(VpCluster c, uint v)
{
  // Three halves always lie within two words.
  uint at = c.normals + 3u * v / 2u;
  int4 halves = int4(vp_signed_halves(vp_data_word(at)), vp_signed_halves(vp_data_word(at + 1u)));
  return normalize(max(float3((v & 1u) == 0u ? halves.xyz : halves.yzw) / 32767.0, -1.0));
}

float2 vp_cluster_uv(VpCluster c, uint channel, uint v)
{
  uint at = c.uvs + 2u * (channel * c.vertex_count + v);
  return asfloat(uint2(vp_data_word(at), vp_data_word(at + 1u)));
}

float4 vp_cluster_color(VpCluster c, uint channel, uint v)
{
  return float4(vp_bytes(vp_data_word(c.colors + channel * c.vertex_count + v))) / 255.0;
}

VpInfluences vp_cluster_influences(VpCluster c, uint group, uint v)
{
  uint at = c.skins + 8u * (group * c.vertex_count + v);
  VpInfluences decoded;
  [unroll] for (uint i = 0u; i < 4u; i++) {
    decoded.joints[i] = asint(vp_data_word(at + i));
    decoded.weights[i] = asfloat(vp_data_word(at + 4u + i));
  }
  return decoded;
}

uint3 vp_cluster_triangle(VpCluster c, uint index)
{
  uint corners = vp_bits_at(c.triangles, 18u * index);
  return uint3(corners, corners >> 6, corners >> 12) & 63u;
}

VpVertex vp_decode_cluster_vertex(VpCluster c, uint v)
{
  VpVertex decoded;
  decoded.position = vp_cluster_position(c, v);
  decoded.normal = vp_cluster_normal(c, v);
  decoded.tangent = float4(0.0, 0.0, 0.0, 0.0);
  decoded.uv = float2(0.0, 0.0);
  if (c.uv_channels != 0u) {  // not `?:`, which reads both sides before HLSL 2021
    decoded.uv = vp_cluster_uv(c, 0u, v);
  }
  return decoded;
}

// A point of the cluster's box: its least corner at (0, 0, 0), its greatest at (1, 1, 1).
float3 vp_cluster_box(uint index, float3 corner)
{
  VpCluster c = vp_cluster(index);
  uint2 middle = vp_halves(vp_header_word(8u * index + 5u));
  float3 low = float3(c.anchor + int3(vp_halves(vp_header_word(8u * index + 4u)), middle.x));
  float3 high = float3(c.anchor + int3(middle.y, vp_halves(vp_header_word(8u * index + 6u))));
  return lerp(low, high, corner) * c.spacing;
}
