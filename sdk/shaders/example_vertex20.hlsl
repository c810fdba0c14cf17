// SPDX-License-Identifier: MIT
// A vertex shader for one slot of a rigid mesh. The constants are 28 root constants.

#include "decode_types.hlsli"
#include "decode_vertex20.hlsli"

cbuffer Slot : register(b0) {
  float4x4 mesh_to_clip;
  float4 position_offset;  // w is unused
  float4 position_scale;
  float2 uv_offset;
  float2 uv_scale;
};

struct Interpolants {
  float4 position : SV_Position;
  float3 normal : NORMAL;  // in the mesh's own space, as the tangent is
  float4 tangent : TANGENT;
  float2 uv : TEXCOORD;
};

Interpolants main(VpVertex20 stored)
{
  VpVertex v = vp_decode_vertex20(stored, position_offset.xyz, position_scale.xyz, uv_offset, uv_scale);
  Interpolants result;
  result.position = mul(mesh_to_clip, float4(v.position, 1.0));
  result.normal = v.normal;
  result.tangent = v.tangent;
  result.uv = v.uv;
  return result;
}
