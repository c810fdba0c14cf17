// SPDX-License-Identifier: MIT
// What all passes share. The structs are those of player.h. A matrix holds rows, so it stands right of its vector.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_scalar_block_layout : require

#include "decode_types.glsl"
#include "decode_posed20.glsl"

#define ARRAY(Name, Type) layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Name { Type at[]; }

ARRAY(Words, uint);
ARRAY(Positions, vec3);

// The 48-byte vertex is three aligned vectors, which are the fastest to load.
layout(buffer_reference, scalar, buffer_reference_align = 16) buffer FullVertices { mat3x4 at[]; };

struct Posed20 { vec3 position; uvec2 directions; };
ARRAY(Posed20s, Posed20);

struct Source {
  Words streams[4];
  uvec2 details;
  Words indices;
  Words firsts;
  uint first_index, index_bytes;
  uint vertex_count, triangle_count, meshlet_count;
  uint first_vertex;
};

layout(buffer_reference, scalar) readonly buffer View {
  mat4 world_to_clip;
  vec4 eye;
  vec3 sun;
  float focal_px;
  uint width, height, show;
};

bool is_null(Words address)
{
  return uvec2(address) == uvec2(0u);
}

mat3x4 full_vertex(VpVertex v)
{
  return mat3x4(vec4(v.position, v.uv.x), vec4(v.normal, v.uv.y), v.tangent);
}

VpVertex from_full_vertex(mat3x4 full)
{
  return VpVertex(full[0].xyz, full[1].xyz, full[2], vec2(full[0].w, full[1].w));
}

vec3 unit(vec3 v)
{
  return v * inversesqrt(max(dot(v, v), 1e-36));
}

VpVertex transformed(VpVertex v, mat3x4 rows)
{
  vec3 x = rows[0].xyz, y = rows[1].xyz, z = rows[2].xyz;
  float handedness = dot(x, cross(y, z)) < 0.0 ? -1.0 : 1.0;
  v.position = vec4(v.position, 1.0) * rows;
  v.normal = unit(handedness * (v.normal * mat3(cross(y, z), cross(z, x), cross(x, y))));  // by the cofactors
  v.tangent = vec4(unit(vec4(v.tangent.xyz, 0.0) * rows), handedness * v.tangent.w);
  return v;
}
