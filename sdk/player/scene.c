/* SPDX-License-Identifier: MIT
 * Meshes and their instances on the GPU: BLASes, and the buffers of those that are skinned. */
#include "player.h"

#include <stdlib.h>

double determinant(const refit_matrix *m) {
  const float *x = m->rows[0], *y = m->rows[1], *z = m->rows[2];
  double sum = 0;
  for (int i = 0; i < 3; i++)
    sum += x[i] * ((double)y[(i + 1) % 3] * z[(i + 2) % 3] - (double)y[(i + 2) % 3] * z[(i + 1) % 3]);
  return sum;
}

/* Of all its pieces, end to end: 32 bits each, and counted from the mesh's first vertex. */
static Buffer decoded_indices(Arena *arena, const Mesh *mesh) {
  Buffer indices = gpu_buffer(arena, 12 * (VkDeviceSize)mesh->triangle_count);
  VkDeviceAddress at = indices.address;
  for (const Piece *piece = mesh->pieces; piece < mesh->pieces + mesh->piece_count; piece++) {
    decode(piece, POSITIONS, 0, 0, at);
    at += 12 * (VkDeviceSize)piece->source.triangle_count;
  }
  return indices;
}

void decode_vertices(const Mesh *mesh, Output output, Buffer palette, Buffer vertices) {
  for (uint32_t i = 0; i < mesh->piece_count; i++)
    decode(mesh->pieces + i, output, palette.address, vertices.address, 0);
}

/* The whole mesh as one geometry, whatever its materials: a refit pays for each geometry. */
static Shape decoded_shape(const Mesh *mesh, Buffer indices, Buffer positions) {
  VkAccelerationStructureGeometryTrianglesDataKHR triangles = {
    .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT, .vertexData.deviceAddress = positions.address,
    .vertexStride = POSITIONS, .maxVertex = mesh->vertex_count - 1,
    .indexType = VK_INDEX_TYPE_UINT32, .indexData.deviceAddress = indices.address};
  Shape shape = new_shape(1);
  shape_set(&shape, 0, triangles, mesh->triangle_count);
  return shape;
}

/* A geometry's transform could apply the offset too, but Mesa 25.0 multiplies its translation by a vertex's fourth
 * component. So the offset goes into the instance's transform, and all pieces must have the same one. */
static bool blas_can_read(const Mesh *mesh) {
  const Piece *first = mesh->pieces;
  for (const Piece *piece = first; piece < first + mesh->piece_count; piece++)
    if (!piece->position_format || memcmp(piece->position_offset, first->position_offset, sizeof mesh->origin))
      return false;
  VkFormatProperties properties;
  vkGetPhysicalDeviceFormatProperties(gpu.card, first->position_format, &properties);
  return properties.bufferFeatures & VK_FORMAT_FEATURE_ACCELERATION_STRUCTURE_VERTEX_BUFFER_BIT_KHR;
}

/* A geometry for each slot, straight from the file's vertices and indices. */
static Shape packed_shape(Arena *arena, const Mesh *mesh) {
  Shape shape = new_shape(mesh->piece_count);
  for (uint32_t i = 0; i < mesh->piece_count; i++) {
    const Piece *piece = mesh->pieces + i;
    const float *s = piece->position_scale, scaling[3][4] = {{s[0], 0, 0}, {0, s[1], 0}, {0, 0, s[2]}};
    VkAccelerationStructureGeometryTrianglesDataKHR triangles = {
      .vertexFormat = piece->position_format, .vertexData.deviceAddress = piece->positions,
      .vertexStride = piece->position_stride, .maxVertex = piece->source.vertex_count - 1,
      .indexType = index_type(piece), .indexData.deviceAddress = piece->indices.address,
      .transformData.deviceAddress = gpu_buffer_of(arena, scaling, sizeof scaling).address};
    shape_set(&shape, i, triangles, piece->source.triangle_count);
  }
  return shape;
}

/* Nothing that is decoded for the build is kept. */
static void build_rigid(Scene *scene, Mesh *mesh) {
  Arena passing = {0};
  Shape shape;
  if (blas_can_read(mesh)) {
    shape = packed_shape(&passing, mesh);
    memcpy(mesh->origin, mesh->pieces->position_offset, sizeof mesh->origin);
    scene->packed_blases++;
  } else {
    Buffer positions = gpu_buffer(&passing, (VkDeviceSize)POSITIONS * mesh->vertex_count);
    decode_vertices(mesh, POSITIONS, (Buffer){0}, positions);
    shape = decoded_shape(mesh, decoded_indices(&passing, mesh), positions);
  }
  mesh->structure = build_static(&scene->arena, shape);
  scene->bytes.static_blas += mesh->structure.sizes.accelerationStructureSize;
  gpu_release(&passing);
}

static void unpack(Scene *scene, Mesh *mesh) {
  Buffer vertices = gpu_buffer(&scene->arena, (VkDeviceSize)FULL_VERTICES * mesh->vertex_count);
  Buffer indices = decoded_indices(&scene->arena, mesh);
  decode_vertices(mesh, FULL_VERTICES, (Buffer){0}, vertices);
  scene->bytes.unpacked += vertices.size + indices.size;
  VkDeviceSize at = 0;
  for (Piece *piece = mesh->pieces; piece < mesh->pieces + mesh->piece_count; piece++) {
    Piece unpacked = unpacked_piece(vertices, gpu_part(indices, at, 12 * (VkDeviceSize)piece->source.triangle_count));
    unpacked.material = piece->material;
    at += unpacked.indices.size;
    *piece = unpacked;
  }
}

void scene_prepare(Scene *scene, Mesh *mesh) {
  gpu_barrier();
  if (mesh->skinned) {
    mesh->indices = decoded_indices(&scene->arena, mesh);
  } else {
    build_rigid(scene, mesh);
    if (scene->unpacked) unpack(scene, mesh);
  }
}

/* Its tree is built once, around this pose, and is only refitted after that. */
static Group new_group(Scene *scene, const Mesh *mesh, const refit_matrix *palette, uint32_t joints) {
  Arena *arena = &scene->arena;
  Group group = {.mesh = mesh, .instance = scene->instance_count, .visible = true};
  if (joints) {
    group.palette = gpu_buffer_of(arena, palette, joints * sizeof *palette);
    group.snapshot_palette = gpu_buffer(arena, group.palette.size);
  }
  group.posed = gpu_buffer(arena, (VkDeviceSize)scene->preskin * mesh->vertex_count);
  group.snapshot = gpu_buffer(arena, (VkDeviceSize)POSITIONS * mesh->vertex_count);
  gpu_barrier();
  decode_vertices(mesh, POSITIONS, group.palette, group.snapshot);
  group.structure = build_updatable(arena, decoded_shape(mesh, mesh->indices, group.snapshot));
  scene->bytes.preskin += group.posed.size;
  scene->bytes.snapshot += group.snapshot.size;
  scene->bytes.updatable_blas += group.structure.sizes.accelerationStructureSize;
  return group;
}

static void *grown(void *array, uint32_t count, size_t size) {
  if (!(array = realloc(array, count * size))) fail("out of memory");
  return array;
}

void scene_add(Scene *scene, Batch batch, const refit_matrix *transforms, const refit_matrix *palette,
               uint32_t joints) {
  batch.first = scene->instance_count;
  scene->batches = grown(scene->batches, scene->batch_count + 1, sizeof batch);
  scene->batches[scene->batch_count++] = batch;
  scene->instances = grown(scene->instances, scene->instance_count + batch.count, sizeof(Instance));
  for (uint32_t i = 0; i < batch.count; i++) {
    Instance instance = {transforms[i], 0, batch.mesh->structure.address};
    if (batch.mesh->skinned) {
      Group group = new_group(scene, batch.mesh, palette, joints);
      scene->groups = grown(scene->groups, scene->group_count + 1, sizeof group);
      scene->groups[scene->group_count++] = group;
      instance.posed = group.posed.address;
      instance.structure = group.structure.address;
    }
    scene->instances[scene->instance_count++] = instance;
  }
}
