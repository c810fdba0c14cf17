// SPDX-License-Identifier: MIT
// Never runs, since the rays skip it. Without it, lavapipe 25.0 writes a hit's barycentrics past the end of its stack.
#version 460
#extension GL_EXT_ray_tracing : require

void main() {}
