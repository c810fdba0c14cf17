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

/* A BLAS needs an index buffer, so those of meshlets are decoded into one. */
static Buffer indices_of(Arena *arena, const Piece *piece) {
  if (piece->indices.size) return piece->indices;
  Buffer indices = gpu_buffer(arena, 12 * (VkDeviceSize)piece->source.triangle_count);
  decode(piece, POSITIONS, 0, 0, indices.address);
  return indices;
}

/* The piece's triangles, over the decoded `positions` of its whole mesh. */
static VkAccelerationStructureGeometryTrianglesDataKHR triangles_of(const Piece *piece, Buffer indices,
                                                                    Buffer positions) {
  return (VkAccelerationStructureGeometryTrianglesDataKHR){
    .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT, .vertexStride = POSITIONS, .maxVertex = piece->source.vertex_count - 1,
    .vertexData.deviceAddress = positions.address + (VkDeviceSize)POSITIONS * piece->source.first_vertex,
    .indexType = index_type(piece), .indexData.deviceAddress = indices.address};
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

/* Straight from the packed positions where the format and the device allow. Nothing that is decoded is kept. */
static void build_rigid(Scene *scene, Mesh *mesh) {
  Arena passing = {0};
  Shape shape = new_shape(mesh->piece_count);
  bool packed = blas_can_read(mesh);
  Buffer decoded = packed ? (Buffer){0} : gpu_buffer(&passing, (VkDeviceSize)POSITIONS * mesh->vertex_count);
  for (uint32_t i = 0; i < mesh->piece_count; i++) {
    const Piece *piece = mesh->pieces + i;
    VkAccelerationStructureGeometryTrianglesDataKHR triangles =
      triangles_of(piece, indices_of(&passing, piece), decoded);
    if (packed) {
      triangles.vertexFormat = piece->position_format;
      triangles.vertexData.deviceAddress = piece->positions;
      triangles.vertexStride = piece->position_stride;
      const float *s = piece->position_scale, scaling[3][4] = {{s[0], 0, 0}, {0, s[1], 0}, {0, 0, s[2]}};
      triangles.transformData.deviceAddress = gpu_buffer_of(&passing, scaling, sizeof scaling).address;
      memcpy(mesh->origin, piece->position_offset, sizeof mesh->origin);
    } else {
      decode(piece, POSITIONS, 0, decoded.address, 0);
    }
    shape_set(&shape, i, triangles, piece->source.triangle_count);
  }
  mesh->structure = build_static(&scene->arena, shape);
  scene->bytes.static_blas += mesh->structure.sizes.accelerationStructureSize;
  scene->packed_blases += packed;
  gpu_release(&passing);
}

static void unpack(Scene *scene, Mesh *mesh) {
  Buffer all = gpu_buffer(&scene->arena, (VkDeviceSize)FULL_VERTICES * mesh->vertex_count);
  for (Piece *piece = mesh->pieces; piece < mesh->pieces + mesh->piece_count; piece++) {
    const Piece packed = *piece;
    VkDeviceSize first = packed.source.first_vertex, count = packed.source.vertex_count;
    Buffer vertices = gpu_part(all, FULL_VERTICES * first, FULL_VERTICES * count);
    Buffer indices = gpu_buffer(&scene->arena, 12 * (VkDeviceSize)packed.source.triangle_count);
    decode(&packed, FULL_VERTICES, 0, all.address, indices.address);
    *piece = unpacked_piece(vertices, indices);
    piece->material = packed.material;
    scene->bytes.unpacked += vertices.size + indices.size;
  }
}

void scene_prepare(Scene *scene, Mesh *mesh) {
  gpu_barrier();
  if (mesh->skinned) {
    mesh->indices = allocate(mesh->piece_count, sizeof *mesh->indices);
    for (uint32_t i = 0; i < mesh->piece_count; i++) mesh->indices[i] = indices_of(&scene->arena, mesh->pieces + i);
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
  Shape shape = new_shape(mesh->piece_count);
  for (uint32_t i = 0; i < mesh->piece_count; i++) {
    const Piece *piece = mesh->pieces + i;
    decode(piece, POSITIONS, group.palette.address, group.snapshot.address, 0);
    shape_set(&shape, i, triangles_of(piece, mesh->indices[i], group.snapshot), piece->source.triangle_count);
  }
  group.structure = build_updatable(arena, shape);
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
