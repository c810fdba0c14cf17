/* SPDX-License-Identifier: MIT
 * D3D12 input layouts for vertex20, as VpVertex20 of decode_vertex20.hlsli takes them. Indices are DXGI_FORMAT_R16_UINT.
 * Slot 0 has a stride of 20, slot 1 of 16 or 8. A rigid mesh uses the first four elements. */
#ifndef VPACK_D3D12_H
#define VPACK_D3D12_H

#include <d3d12.h>

#define VPACK_D3D12_ELEMENT(semantic, format, slot, offset) \
  {semantic, 0, DXGI_FORMAT_##format, slot, offset, D3D12_INPUT_CLASSIFICATION_PER_VERTEX_DATA, 0}

#define VPACK_D3D12_VERTEX \
  VPACK_D3D12_ELEMENT("POSITION", R16G16B16A16_UINT, 0, 0), /* w holds the flags */ \
  VPACK_D3D12_ELEMENT("TEXCOORD", R16G16_UINT, 0, 8), \
  VPACK_D3D12_ELEMENT("NORMAL", R16G16_SINT, 0, 12), \
  VPACK_D3D12_ELEMENT("TANGENT", R16G16_SINT, 0, 16)

static const D3D12_INPUT_ELEMENT_DESC vpack_d3d12_elements16[6] = {
  VPACK_D3D12_VERTEX,
  VPACK_D3D12_ELEMENT("BLENDINDICES", R16G16B16A16_UINT, 1, 0),
  VPACK_D3D12_ELEMENT("BLENDWEIGHT", R16G16B16A16_UNORM, 1, 8),
};

static const D3D12_INPUT_ELEMENT_DESC vpack_d3d12_elements8[6] = {
  VPACK_D3D12_VERTEX,
  VPACK_D3D12_ELEMENT("BLENDINDICES", R8G8B8A8_UINT, 1, 0), /* entries of the slot's joint table */
  VPACK_D3D12_ELEMENT("BLENDWEIGHT", R8G8B8A8_UNORM, 1, 4),
};

#endif
