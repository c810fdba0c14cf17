// SPDX-License-Identifier: MIT
// What both formats decode to.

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
