// SPDX-License-Identifier: MIT
// A Vulkan vertex shader for one slot of a rigid mesh, with the layouts of vpack_vulkan.h.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "decode_types.glsl"
#include "decode_vertex20.glsl"

layout(push_constant) uniform Slot {
  mat4 mesh_to_clip;
  vec4 position_offset;  // w is unused
  vec4 position_scale;
  vec2 uv_offset;
  vec2 uv_scale;
};

layout(location = 0) in uvec4 in_position_flags;
layout(location = 1) in uvec2 in_uv;
layout(location = 2) in ivec2 in_normal;
layout(location = 3) in ivec2 in_tangent;

layout(location = 0) out vec3 normal;  // in the mesh's own space, as the tangent is
layout(location = 1) out vec4 tangent;
layout(location = 2) out vec2 uv;

void main()
{
  VpVertex20 stored = VpVertex20(in_position_flags, in_uv, in_normal, in_tangent);
  VpVertex v = vp_decode_vertex20(stored, position_offset.xyz, position_scale.xyz, uv_offset, uv_scale);
  gl_Position = mesh_to_clip * vec4(v.position, 1.0);
  normal = v.normal;
  tangent = v.tangent;
  uv = v.uv;
}
