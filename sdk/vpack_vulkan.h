/* SPDX-License-Identifier: MIT
 * Vulkan vertex input for vertex20, in the order of VpVertex20 in decode_vertex20.glsl. Indices are VK_INDEX_TYPE_UINT16.
 * A rigid mesh uses the first binding and the first four attributes. */
#ifndef VPACK_VULKAN_H
#define VPACK_VULKAN_H

#include <vulkan/vulkan_core.h>

#define VPACK_VULKAN_VERTEX \
  {0, 0, VK_FORMAT_R16G16B16A16_UINT, 0}, /* position and flags */ \
  {1, 0, VK_FORMAT_R16G16_UINT, 8},       /* uv */ \
  {2, 0, VK_FORMAT_R16G16_SINT, 12},      /* normal */ \
  {3, 0, VK_FORMAT_R16G16_SINT, 16}       /* tangent */

static const VkVertexInputBindingDescription vpack_vulkan_bindings16[2] = {
  {0, 20, VK_VERTEX_INPUT_RATE_VERTEX},
  {1, 16, VK_VERTEX_INPUT_RATE_VERTEX},
};
static const VkVertexInputAttributeDescription vpack_vulkan_attributes16[6] = {
  VPACK_VULKAN_VERTEX,
  {4, 1, VK_FORMAT_R16G16B16A16_UINT, 0},  /* joints */
  {5, 1, VK_FORMAT_R16G16B16A16_UNORM, 8}, /* weights */
};

static const VkVertexInputBindingDescription vpack_vulkan_bindings8[2] = {
  {0, 20, VK_VERTEX_INPUT_RATE_VERTEX},
  {1, 8, VK_VERTEX_INPUT_RATE_VERTEX},
};
static const VkVertexInputAttributeDescription vpack_vulkan_attributes8[6] = {
  VPACK_VULKAN_VERTEX,
  {4, 1, VK_FORMAT_R8G8B8A8_UINT, 0},  /* entries of the slot's joint table */
  {5, 1, VK_FORMAT_R8G8B8A8_UNORM, 4}, /* weights */
};

#endif
