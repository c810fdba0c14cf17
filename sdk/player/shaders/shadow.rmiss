// SPDX-License-Identifier: MIT
// A ray that hits nothing reaches the sun.
#version 460
#extension GL_EXT_ray_tracing : require

layout(location = 0) rayPayloadInEXT float reach;

void main()
{
  reach = 1.0;
}
