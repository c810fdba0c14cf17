/* SPDX-License-Identifier: MIT
 *
 * Reads .vpack files of version 1 in place. C99 or C++, for little-endian machines. It allocates nothing.
 *
 *   vpack_file file;
 *   const char *error = vpack_open(&file, data, size);
 *   if (!error) upload(file.vertices, file.counts[VPACK_VERTICES] * sizeof *file.vertices);
 *
 * In a file that vpack_open accepts, every span, index and name is in range.
 */
#ifndef VPACK_H
#define VPACK_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VPACK_VERSION 1u
#define VPACK_NONE 0xFFFFFFFFu
#define VPACK_MIRRORED 1u /* of an instance: its winding is reversed. Of a vertex: its bitangent sign is -1 */

enum { VPACK_Z_UP, VPACK_Y_UP, VPACK_Y_UP_LEFT, VPACK_Z_UP_LEFT };
enum { VPACK_FORMAT_VERTEX20, VPACK_FORMAT_CLUSTER };
enum { VPACK_UV0 = 0, VPACK_COLOR0 = 3 }; /* three channels of each */

/* ---- The file's records. A name is an offset into `strings`; a matrix is three rows, for column vectors. ---- */

typedef struct { uint32_t first, count; } vpack_span; /* of the section that the field is named after */

typedef struct {
  uint8_t magic[8];
  uint32_t version, checksum;
  uint64_t file_bytes;
  uint32_t section_count, axes;
  float metres_per_unit;
  uint32_t reserved[7];
} vpack_header;

typedef struct { uint64_t offset; uint32_t count, stride; } vpack_section;
typedef struct { uint32_t name; vpack_span levels, instances; } vpack_object;
typedef struct { float transform[3][4]; uint32_t object, flags, reserved[2]; } vpack_instance;
typedef struct { uint32_t name, mesh, skin; vpack_span bindings; } vpack_level;
typedef struct { uint32_t name; float color[3]; } vpack_material;
typedef struct { float skeleton_to_mesh[3][4]; uint32_t skeleton; vpack_span inverse_binds; uint32_t reserved; } vpack_skin;
typedef struct { float mesh_to_joint[3][4]; } vpack_inverse_bind;
typedef struct { uint32_t name; vpack_span joints; } vpack_skeleton;
typedef struct { float rest[3][4], pose[3][4]; uint32_t name, parent; float length; uint32_t reserved; } vpack_joint;
typedef struct { uint32_t name, channel, components, custom; } vpack_channel;

typedef struct {
  uint32_t name, format, vertex_count, triangle_count, material_count, joint_count;
  float box_min[3], box_max[3];
  vpack_span channels;
  vpack_span slots, vertices, indices, weights16, weights8, joint_tables;
  vpack_span ranges, clusters, cluster_data, dxr2_offsets, dxr2_data;
} vpack_mesh;

/* Offsets in the records below count from the start of their mesh's spans. */
typedef struct {
  uint32_t material, vertex_offset, vertex_count, first_index, index_count, joint_offset, joint_count;
  float position_offset[3], position_scale[3], uv_offset[2], uv_scale[2];
} vpack_slot;

typedef struct { uint16_t position[3], flags, uv[2]; int16_t normal[2], tangent[2]; } vpack_vertex20;
typedef struct { uint16_t joints[4], weights[4]; } vpack_weights16;
typedef struct { uint8_t joints[4], weights[4]; } vpack_weights8;
typedef struct { uint32_t material, first_cluster, cluster_count; } vpack_range;
typedef struct { uint32_t words[4]; uint16_t box_min[3], box_max[3]; uint32_t data_offset; } vpack_cluster_header;
typedef struct { uint32_t words[2]; } vpack_block;

#define VPACK_SECTIONS(X) \
  X(STRINGS, strings, char) \
  X(OBJECTS, objects, vpack_object) \
  X(INSTANCES, instances, vpack_instance) \
  X(LEVELS, levels, vpack_level) \
  X(BINDINGS, bindings, uint32_t) \
  X(MATERIALS, materials, vpack_material) \
  X(SKINS, skins, vpack_skin) \
  X(INVERSE_BINDS, inverse_binds, vpack_inverse_bind) \
  X(SKELETONS, skeletons, vpack_skeleton) \
  X(JOINTS, joints, vpack_joint) \
  X(MESHES, meshes, vpack_mesh) \
  X(CHANNELS, channels, vpack_channel) \
  X(SLOTS, slots, vpack_slot) \
  X(VERTICES, vertices, vpack_vertex20) \
  X(INDICES, indices, uint16_t) \
  X(WEIGHTS16, weights16, vpack_weights16) \
  X(WEIGHTS8, weights8, vpack_weights8) \
  X(JOINT_TABLES, joint_tables, uint16_t) \
  X(RANGES, ranges, vpack_range) \
  X(CLUSTERS, clusters, vpack_cluster_header) \
  X(CLUSTER_DATA, cluster_data, vpack_block) \
  X(DXR2_OFFSETS, dxr2_offsets, uint32_t) \
  X(DXR2_DATA, dxr2_data, uint32_t)

#define VPACK_X(ID, name, type) VPACK_##ID,
enum { VPACK_SECTIONS(VPACK_X) VPACK_SECTION_COUNT };
#undef VPACK_X

/* Pointers into the caller's memory: one for each section, and how many elements each has. */
typedef struct {
  const vpack_header *header;
#define VPACK_X(ID, name, type) const type *name;
  VPACK_SECTIONS(VPACK_X)
#undef VPACK_X
  uint32_t counts[VPACK_SECTION_COUNT];
} vpack_file;

/* ---- Decoding. ---- */

typedef struct {
  float position[3], normal[3];
  float tangent[4];               /* w is the bitangent's sign; all zero from clusters */
  float uvs[3][2], colors[3][4];  /* zero where there is no such channel */
  uint32_t joints[12];            /* of the skeleton; 0 where the weight is 0 */
  float weights[12];
} vpack_vertex;

typedef struct {
  uint32_t vertex_count, triangle_count, uv_channels, color_channels, skin_attributes, bits[3];
  int32_t anchor[3], exponent;
  uint32_t normals, uvs, colors, skins, triangles, end; /* the word of `data` at which each section begins */
  const uint32_t *data;                                 /* begins with the positions */
} vpack_cluster;

static inline float vpack__snorm(int16_t code) { return code == -32768 ? -1.0f : (float)code / 32767.0f; }

static inline void vpack__normalize(float v[3]) {
  float size = sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
  for (int i = 0; i < 3 && size > 0.0f; i++) v[i] /= size;
}

static inline void vpack_octahedral(const int16_t code[2], float out[3]) {
  float x = vpack__snorm(code[0]), y = vpack__snorm(code[1]), z = 1.0f - fabsf(x) - fabsf(y);
  out[0] = z < 0.0f ? (1.0f - fabsf(y)) * (code[0] < 0 ? -1.0f : 1.0f) : x;
  out[1] = z < 0.0f ? (1.0f - fabsf(x)) * (code[1] < 0 ? -1.0f : 1.0f) : y;
  out[2] = z;
  vpack__normalize(out);
}

/* `index` is below the slot's vertex_count, as its indices are. */
static inline vpack_vertex vpack_slot_vertex(const vpack_file *f, const vpack_mesh *mesh, const vpack_slot *slot, uint32_t index) {
  uint32_t at = slot->vertex_offset + index;
  const vpack_vertex20 *stored = &f->vertices[mesh->vertices.first + at];
  vpack_vertex v;
  memset(&v, 0, sizeof v);
  for (int i = 0; i < 3; i++) v.position[i] = slot->position_offset[i] + slot->position_scale[i] * (float)stored->position[i];
  for (int i = 0; i < 2; i++) v.uvs[0][i] = slot->uv_offset[i] + slot->uv_scale[i] * (float)stored->uv[i];
  vpack_octahedral(stored->normal, v.normal);
  vpack_octahedral(stored->tangent, v.tangent);
  v.tangent[3] = stored->flags & VPACK_MIRRORED ? -1.0f : 1.0f;
  for (int i = 0; i < 4 && mesh->weights16.count; i++) {
    const vpack_weights16 *w = &f->weights16[mesh->weights16.first + at];
    v.joints[i] = w->weights[i] ? w->joints[i] : 0u;
    v.weights[i] = (float)w->weights[i] / 65535.0f;
  }
  for (int i = 0; i < 4 && mesh->weights8.count; i++) {
    const vpack_weights8 *w = &f->weights8[mesh->weights8.first + at];
    v.joints[i] = w->weights[i] ? f->joint_tables[mesh->joint_tables.first + slot->joint_offset + w->joints[i]] : 0u;
    v.weights[i] = (float)w->weights[i] / 255.0f;
  }
  return v;
}

/* All but `data`. */
static inline vpack_cluster vpack__unpack(const vpack_cluster_header *header) {
  const uint32_t *w = header->words;
  vpack_cluster c;
  c.vertex_count = (w[0] >> 24 & 63u) + 1u;
  c.triangle_count = (w[1] >> 24 & 63u) + 1u;
  c.uv_channels = w[1] >> 30;
  c.color_channels = w[3] & 3u;
  c.skin_attributes = w[0] >> 30;
  c.exponent = (int32_t)(w[2] >> 24 ^ 0x80u) - 0x80;
  for (int i = 0; i < 3; i++) {
    c.anchor[i] = (int32_t)((w[i] & 0xFFFFFFu) ^ 0x800000u) - 0x800000;
    c.bits[i] = (w[3] >> (2 + 4 * i) & 15u) + 1u;
  }
  c.normals = (c.vertex_count * (c.bits[0] + c.bits[1] + c.bits[2]) + 31u) / 32u;
  c.uvs = c.normals + (3u * c.vertex_count + 1u) / 2u;
  c.colors = c.uvs + 2u * c.uv_channels * c.vertex_count;
  c.skins = c.colors + c.color_channels * c.vertex_count;
  c.triangles = c.skins + 8u * c.skin_attributes * c.vertex_count;
  c.end = c.triangles + 18u * (c.triangle_count - 1u) / 32u + 2u;
  c.data = NULL;
  return c;
}

/* `index` is below mesh->clusters.count. */
static inline vpack_cluster vpack_get_cluster(const vpack_file *f, const vpack_mesh *mesh, uint32_t index) {
  const vpack_cluster_header *header = &f->clusters[mesh->clusters.first + index];
  vpack_cluster c = vpack__unpack(header);
  c.data = (const uint32_t *)(f->cluster_data + mesh->cluster_data.first + header->data_offset);
  return c;
}

/* The format keeps the second word inside the cluster. */
static inline uint32_t vpack__bits(const uint32_t *words, uint32_t bit, uint32_t width) {
  uint64_t pair = words[bit / 32u] | (uint64_t)words[bit / 32u + 1u] << 32;
  return (uint32_t)(pair >> bit % 32u) & ((1u << width) - 1u);
}

static inline vpack_vertex vpack_cluster_vertex(const vpack_cluster *c, uint32_t index) {
  uint32_t bit = index * (c->bits[0] + c->bits[1] + c->bits[2]);
  int16_t normal[3];
  vpack_vertex v;
  memset(&v, 0, sizeof v);
  memcpy(normal, (const char *)(c->data + c->normals) + sizeof normal * index, sizeof normal);
  for (int i = 0; i < 3; bit += c->bits[i++]) {
    v.position[i] = ldexpf((float)(c->anchor[i] + (int32_t)vpack__bits(c->data, bit, c->bits[i])), c->exponent);
    v.normal[i] = vpack__snorm(normal[i]);
  }
  vpack__normalize(v.normal);
  for (uint32_t i = 0; i < c->uv_channels; i++) memcpy(v.uvs[i], c->data + c->uvs + 2u * (i * c->vertex_count + index), 8);
  for (uint32_t i = 0; i < c->color_channels; i++) {
    uint32_t rgba = c->data[c->colors + i * c->vertex_count + index];
    for (int k = 0; k < 4; k++) v.colors[i][k] = (float)(rgba >> 8 * k & 255u) / 255.0f;
  }
  for (uint32_t i = 0; i < c->skin_attributes; i++) {
    const uint32_t *words = c->data + c->skins + 8u * (i * c->vertex_count + index);
    memcpy(v.joints + 4u * i, words, 16);
    memcpy(v.weights + 4u * i, words + 4, 16);
  }
  return v;
}

static inline void vpack_cluster_triangle(const vpack_cluster *c, uint32_t index, uint32_t corners[3]) {
  uint32_t all = vpack__bits(c->data + c->triangles, 18u * index, 18u);
  for (int i = 0; i < 3; i++) corners[i] = all >> 6 * i & 63u;
}

/* ---- Opening. Each function returns NULL, or why the file is refused. ---- */

#define VPACK__REQUIRE(holds, otherwise) do { if (!(holds)) return "the file is damaged: " otherwise; } while (0)
#define VPACK__TRY(call) do { const char *error = (call); if (error) return error; } while (0)
#define VPACK__EACH(type, item, first, count) for (const type *item = (first), *item##_end = item + (count); item != item##_end; item++)
#define VPACK__FINITE(field) VPACK__REQUIRE(vpack__finite(&(field), sizeof(field)), "it holds a NaN or an infinity")
#define VPACK__NAMED(record) VPACK__REQUIRE(vpack__is_name(f, (record)->name), "a record has no name")

/* By the bits, so that it holds under fast-math too. */
static inline int vpack__finite(const void *floats, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 4) {
    uint32_t bits;
    memcpy(&bits, (const char *)floats + at, 4);
    if ((bits & 0x7F800000u) == 0x7F800000u) return 0;
  }
  return 1;
}

static inline int vpack__is_name(const vpack_file *f, uint32_t at) {
  return at < f->counts[VPACK_STRINGS] && (at == 0 || f->strings[at - 1] == 0);
}

/* Whether a run begins where the last one ended, and stays inside `total`. */
static inline int vpack__follows(uint32_t *end, uint32_t first, uint32_t count, uint32_t total) {
  if (first != *end || count > total - first) return 0;
  *end += count;
  return 1;
}

/* zlib's CRC-32, eight bytes at a time. */
static inline uint32_t vpack_crc32(const uint8_t *bytes, size_t size) {
  uint32_t table[8][256], crc = 0xFFFFFFFFu;
  for (uint32_t i = 0; i < 256; i++) {
    uint32_t entry = i;
    for (int bit = 0; bit < 64; bit++) {
      entry = entry >> 1 ^ (entry & 1u ? 0xEDB88320u : 0u);
      table[bit / 8][i] = entry;
    }
  }
  for (; size >= 8; bytes += 8, size -= 8) {
    uint64_t word;
    memcpy(&word, bytes, 8);
    word ^= crc;
    crc = table[7][word & 255u] ^ table[6][word >> 8 & 255u] ^ table[5][word >> 16 & 255u] ^ table[4][word >> 24 & 255u] ^
          table[3][word >> 32 & 255u] ^ table[2][word >> 40 & 255u] ^ table[1][word >> 48 & 255u] ^ table[0][word >> 56];
  }
  while (size--) crc = table[0][(crc ^ *bytes++) & 255u] ^ crc >> 8;
  return ~crc;
}

/* Sets the pointers, in constant time, and believes what the sections hold: for files that a build step has verified.
 * `data` is aligned to 8 bytes and must outlive `f`. */
static inline const char *vpack_open_trusted(vpack_file *f, const void *data, size_t size) {
  const vpack_header *header;
  const vpack_section *section;
  uint64_t end;
  if ((uintptr_t)data % 8u) return "the data is not aligned to 8 bytes";
  if (size < 8 || memcmp(data, "\x89VPK\r\n\x1a\n", 8)) return "not a .vpack file";
  if (size < sizeof *header) return "the file is cut short inside its header";
  f->header = header = (const vpack_header *)data;
  if (header->version > VPACK_VERSION) return "the file is of a later version and needs a newer vpack.h";
  VPACK__REQUIRE(header->version > 0u, "its version is 0");
  if (size < header->file_bytes) return "the file is cut short";
  VPACK__REQUIRE(size == header->file_bytes, "it is longer than its header says");
  VPACK__REQUIRE(header->axes <= VPACK_Z_UP_LEFT, "its axes are unknown");
  VPACK__REQUIRE(vpack__finite(&header->metres_per_unit, 4) && header->metres_per_unit > 0.0f, "its unit is not a length");
  end = sizeof *header + (uint64_t)header->section_count * sizeof *section;
  VPACK__REQUIRE(header->section_count >= VPACK_SECTION_COUNT && end <= size, "its count of sections is wrong");
  section = (const vpack_section *)(header + 1);
#define VPACK_X(ID, name, type) \
  VPACK__REQUIRE(section->stride == sizeof(type), "its " #name " have the wrong size"); \
  VPACK__REQUIRE(section->offset >= end && section->offset % 256u == 0, "its " #name " are misplaced"); \
  end = section->offset + (uint64_t)section->count * sizeof(type); \
  VPACK__REQUIRE(section->offset <= size && end <= size, "its " #name " reach past its end"); \
  f->name = (const type *)((const char *)data + section->offset); \
  f->counts[VPACK_##ID] = section++->count;
  VPACK_SECTIONS(VPACK_X)
#undef VPACK_X
  return NULL;
}

/* The spans into each section lie end to end and cover it, so that no element is checked twice. */
static inline const char *vpack__check_spans(const vpack_file *f) {
#define VPACK_X(type, owners, OWNERS, name, ID) { \
    uint32_t end = 0; \
    VPACK__EACH(type, owner, f->owners, f->counts[VPACK_##OWNERS]) \
      VPACK__REQUIRE(vpack__follows(&end, owner->name.first, owner->name.count, f->counts[VPACK_##ID]), "its " #name " are not all accounted for"); \
    VPACK__REQUIRE(end == f->counts[VPACK_##ID], "its " #name " are not all accounted for"); \
  }
#define VPACK_M(name, ID) VPACK_X(vpack_mesh, meshes, MESHES, name, ID)
  VPACK_X(vpack_object, objects, OBJECTS, levels, LEVELS)
  VPACK_X(vpack_object, objects, OBJECTS, instances, INSTANCES)
  VPACK_X(vpack_level, levels, LEVELS, bindings, BINDINGS)
  VPACK_X(vpack_skin, skins, SKINS, inverse_binds, INVERSE_BINDS)
  VPACK_X(vpack_skeleton, skeletons, SKELETONS, joints, JOINTS)
  VPACK_M(channels, CHANNELS) VPACK_M(slots, SLOTS) VPACK_M(vertices, VERTICES) VPACK_M(indices, INDICES)
  VPACK_M(weights16, WEIGHTS16) VPACK_M(weights8, WEIGHTS8) VPACK_M(joint_tables, JOINT_TABLES)
  VPACK_M(ranges, RANGES) VPACK_M(clusters, CLUSTERS) VPACK_M(cluster_data, CLUSTER_DATA)
  VPACK_M(dxr2_offsets, DXR2_OFFSETS) VPACK_M(dxr2_data, DXR2_DATA)
#undef VPACK_M
#undef VPACK_X
  return NULL;
}

static inline const char *vpack__check_rigs(const vpack_file *f) {
  VPACK__EACH(vpack_skeleton, skeleton, f->skeletons, f->counts[VPACK_SKELETONS]) {
    const vpack_joint *joints = f->joints + skeleton->joints.first;
    VPACK__NAMED(skeleton);
    VPACK__REQUIRE(skeleton->joints.count, "a skeleton has no joints");
    VPACK__EACH(vpack_joint, joint, joints, skeleton->joints.count) {
      VPACK__NAMED(joint);
      VPACK__FINITE(joint->rest);
      VPACK__FINITE(joint->pose);
      VPACK__FINITE(joint->length);
      VPACK__REQUIRE(joint->parent == VPACK_NONE || joint->parent < (uint32_t)(joint - joints), "a joint comes before its parent");
    }
  }
  VPACK__EACH(vpack_skin, skin, f->skins, f->counts[VPACK_SKINS]) {
    VPACK__FINITE(skin->skeleton_to_mesh);
    VPACK__REQUIRE(skin->skeleton < f->counts[VPACK_SKELETONS], "a skeleton is missing");
    VPACK__REQUIRE(skin->inverse_binds.count == f->skeletons[skin->skeleton].joints.count, "a skin does not fit its skeleton");
  }
  VPACK__EACH(vpack_inverse_bind, matrix, f->inverse_binds, f->counts[VPACK_INVERSE_BINDS]) VPACK__FINITE(*matrix);
  return NULL;
}

static inline const char *vpack__check_objects(const vpack_file *f) {
  VPACK__EACH(vpack_object, object, f->objects, f->counts[VPACK_OBJECTS]) {
    VPACK__NAMED(object);
    VPACK__REQUIRE(object->levels.count && object->instances.count, "an object draws nothing");
    VPACK__REQUIRE(object->levels.count <= 16u, "an object has too many levels");
    VPACK__EACH(vpack_instance, instance, f->instances + object->instances.first, object->instances.count) {
      VPACK__FINITE(instance->transform);
      VPACK__REQUIRE(instance->object == (uint32_t)(object - f->objects), "an instance names the wrong object");
    }
  }
  VPACK__EACH(vpack_level, level, f->levels, f->counts[VPACK_LEVELS]) {
    uint32_t joints;
    VPACK__NAMED(level);
    VPACK__REQUIRE(level->mesh < f->counts[VPACK_MESHES], "a mesh is missing");
    VPACK__REQUIRE(level->bindings.count >= f->meshes[level->mesh].material_count, "a level lacks materials");
    joints = f->meshes[level->mesh].joint_count;
    VPACK__REQUIRE(joints ? level->skin < f->counts[VPACK_SKINS] : level->skin == VPACK_NONE, "a skin is missing");
    VPACK__REQUIRE(!joints || f->skins[level->skin].inverse_binds.count >= joints, "a skin lacks joints");
  }
  VPACK__EACH(uint32_t, material, f->bindings, f->counts[VPACK_BINDINGS])
    VPACK__REQUIRE(*material < f->counts[VPACK_MATERIALS], "a material is missing");
  VPACK__EACH(vpack_material, material, f->materials, f->counts[VPACK_MATERIALS]) {
    VPACK__NAMED(material);
    VPACK__FINITE(material->color);
  }
  return NULL;
}

static inline const char *vpack__check_channels(const vpack_file *f, const vpack_mesh *mesh, uint32_t uvs, uint32_t colors) {
  uint32_t next = 0;
  VPACK__EACH(vpack_channel, c, f->channels + mesh->channels.first, mesh->channels.count) {
    int is_uv = c->channel < VPACK_COLOR0, stored = is_uv ? c->channel < uvs : c->channel - VPACK_COLOR0 < colors;
    uint32_t width = is_uv ? 2u : 4u;
    int fits = c->custom ? c->components >= 1u && c->components <= width : c->components == width;
    VPACK__NAMED(c);
    VPACK__REQUIRE(c->channel >= next && stored && fits, "a mesh names a channel that it does not have");
    next = c->channel + 1u;
  }
  return NULL;
}

static inline const char *vpack__check_slots(const vpack_file *f, const vpack_mesh *mesh) {
  uint32_t vertices = 0, indices = 0, joints = 0, wide = mesh->weights16.count, narrow = mesh->weights8.count;
  VPACK__REQUIRE(!(mesh->ranges.count | mesh->clusters.count | mesh->cluster_data.count | mesh->dxr2_offsets.count | mesh->dxr2_data.count),
                 "a mesh has buffers of the other format");
  VPACK__REQUIRE(!(wide && narrow) && (wide | narrow) == (mesh->joint_count ? mesh->vertices.count : 0u), "a mesh's weights do not match its vertices");
  VPACK__REQUIRE(narrow || !mesh->joint_tables.count, "a mesh has a joint table and no use for it");
  VPACK__EACH(uint16_t, joint, f->joint_tables + mesh->joint_tables.first, mesh->joint_tables.count)
    VPACK__REQUIRE(*joint < mesh->joint_count, "a joint is out of range");
  VPACK__EACH(vpack_weights16, w, f->weights16 + mesh->weights16.first, wide)
    for (int i = 0; i < 4; i++) VPACK__REQUIRE(w->joints[i] < mesh->joint_count, "a joint is out of range");
  VPACK__EACH(vpack_slot, slot, f->slots + mesh->slots.first, mesh->slots.count) {
    VPACK__FINITE(slot->position_offset);
    VPACK__FINITE(slot->position_scale);
    VPACK__FINITE(slot->uv_offset);
    VPACK__FINITE(slot->uv_scale);
    VPACK__REQUIRE(vpack__follows(&vertices, slot->vertex_offset, slot->vertex_count, mesh->vertices.count) &&
                   vpack__follows(&indices, slot->first_index, slot->index_count, mesh->indices.count) &&
                   vpack__follows(&joints, slot->joint_offset, slot->joint_count, mesh->joint_tables.count),
                   "a mesh's slots do not cover its buffers");
    VPACK__REQUIRE(slot->vertex_count <= 65535u && slot->index_count && slot->index_count % 3u == 0, "a slot's counts are impossible");
    VPACK__REQUIRE(slot->material < mesh->material_count, "a material is missing");
    VPACK__EACH(uint16_t, index, f->indices + mesh->indices.first + slot->first_index, slot->index_count)
      VPACK__REQUIRE(*index < slot->vertex_count, "an index is out of range");
    if (!narrow) continue;
    VPACK__EACH(vpack_weights8, w, f->weights8 + mesh->weights8.first + slot->vertex_offset, slot->vertex_count)
      for (int i = 0; i < 4; i++) VPACK__REQUIRE(w->joints[i] < slot->joint_count, "a joint is out of range");
  }
  VPACK__REQUIRE(mesh->slots.count && vertices == mesh->vertices.count && indices == mesh->indices.count && joints == mesh->joint_tables.count,
                 "a mesh's slots do not cover its buffers");
  VPACK__REQUIRE(mesh->vertex_count == vertices && mesh->triangle_count == indices / 3u, "a mesh's counts are wrong");
  return vpack__check_channels(f, mesh, 1u, 0u);
}

/* Whether the next DXR2 block holds this cluster's positions. */
static inline int vpack__has_block(const vpack_file *f, const vpack_mesh *mesh, const vpack_cluster *c, uint32_t index, uint32_t *end) {
  const uint32_t *block = f->dxr2_data + mesh->dxr2_data.first + *end;
  return mesh->dxr2_offsets.count == mesh->clusters.count &&
         f->dxr2_offsets[mesh->dxr2_offsets.first + index] == 4u * (uint64_t)*end &&
         vpack__follows(end, *end, 3u + c->normals, mesh->dxr2_data.count) &&
         block[0] == ((uint32_t)c->anchor[0] << 8 | (uint32_t)(c->exponent + 127)) &&
         block[1] == ((uint32_t)c->anchor[1] << 8 | (c->bits[1] - 1u) << 4 | (c->bits[0] - 1u)) &&
         block[2] == ((uint32_t)c->anchor[2] << 8 | (c->bits[2] - 1u)) &&
         !memcmp(block + 3, c->data, 4u * c->normals);
}

static inline const char *vpack__check_clusters(const vpack_file *f, const vpack_mesh *mesh) {
  const vpack_cluster_header *headers = f->clusters + mesh->clusters.first;
  uint32_t clusters = 0, blocks = 0, dxr2_words = 0, corners[3];
  uint64_t vertices = 0, triangles = 0;
  vpack_cluster first;
  VPACK__REQUIRE(!(mesh->slots.count | mesh->vertices.count | mesh->indices.count | mesh->weights16.count | mesh->weights8.count | mesh->joint_tables.count),
                 "a mesh has buffers of the other format");
  VPACK__EACH(vpack_range, range, f->ranges + mesh->ranges.first, mesh->ranges.count) {
    VPACK__REQUIRE(vpack__follows(&clusters, range->first_cluster, range->cluster_count, mesh->clusters.count), "a mesh's ranges do not cover its clusters");
    VPACK__REQUIRE(range->material < mesh->material_count, "a material is missing");
  }
  VPACK__REQUIRE(clusters && clusters == mesh->clusters.count, "a mesh's ranges do not cover its clusters");
  first = vpack__unpack(headers);
  VPACK__REQUIRE(first.exponent >= -126 && first.exponent <= 105, "an exponent is out of range");
  VPACK__REQUIRE(!first.skin_attributes == !mesh->joint_count, "a mesh's weights do not match its vertices");
  for (uint32_t index = 0; index < clusters; index++) {
    vpack_cluster c = vpack__unpack(headers + index);
    VPACK__REQUIRE(c.exponent == first.exponent && c.uv_channels == first.uv_channels && c.color_channels == first.color_channels &&
                   c.skin_attributes == first.skin_attributes, "a mesh's clusters differ in their channels or exponent");
    VPACK__REQUIRE(vpack__follows(&blocks, headers[index].data_offset, (c.end + 1u) / 2u, mesh->cluster_data.count), "clusters do not cover their data");
    c = vpack_get_cluster(f, mesh, index);
    for (uint32_t triangle = 0; triangle < c.triangle_count; triangle++) {
      vpack_cluster_triangle(&c, triangle, corners);
      for (int i = 0; i < 3; i++) VPACK__REQUIRE(corners[i] < c.vertex_count, "an index is out of range");
    }
    for (uint32_t word = c.skins; word < c.triangles; word += 8u)
      for (uint32_t i = 0; i < 4u; i++) VPACK__REQUIRE(c.data[word + i] < mesh->joint_count, "a joint is out of range");
    VPACK__REQUIRE(!mesh->dxr2_offsets.count || vpack__has_block(f, mesh, &c, index, &dxr2_words), "a mesh's DXR2 blocks differ from its clusters");
    vertices += c.vertex_count;
    triangles += c.triangle_count;
  }
  VPACK__REQUIRE(blocks == mesh->cluster_data.count, "clusters do not cover their data");
  VPACK__REQUIRE(dxr2_words == mesh->dxr2_data.count, "a mesh's DXR2 blocks differ from its clusters");
  VPACK__REQUIRE(mesh->vertex_count == vertices && mesh->triangle_count == triangles, "a mesh's counts are wrong");
  return vpack__check_channels(f, mesh, first.uv_channels, first.color_channels);
}

/* Sets the pointers and checks everything, in time proportional to `size`. `data` is as for vpack_open_trusted. */
static inline const char *vpack_open(vpack_file *f, const void *data, size_t size) {
  uint32_t length = 0;
  VPACK__TRY(vpack_open_trusted(f, data, size));
  VPACK__REQUIRE(vpack_crc32((const uint8_t *)data + 16, size - 16) == f->header->checksum, "its checksum does not match");
  VPACK__EACH(char, c, f->strings, f->counts[VPACK_STRINGS]) {
    length = *c ? length + 1u : 0u;
    VPACK__REQUIRE(length <= 1023u, "a name is too long");
  }
  VPACK__REQUIRE(f->counts[VPACK_STRINGS] && !length, "its last name has no end");
  VPACK__TRY(vpack__check_spans(f));
  VPACK__TRY(vpack__check_rigs(f));
  VPACK__TRY(vpack__check_objects(f));
  VPACK__EACH(vpack_mesh, mesh, f->meshes, f->counts[VPACK_MESHES]) {
    VPACK__NAMED(mesh);
    VPACK__FINITE(mesh->box_min);
    VPACK__FINITE(mesh->box_max);
    VPACK__REQUIRE(mesh->format <= VPACK_FORMAT_CLUSTER, "a mesh's format is unknown");
    VPACK__TRY(mesh->format == VPACK_FORMAT_CLUSTER ? vpack__check_clusters(f, mesh) : vpack__check_slots(f, mesh));
  }
  return NULL;
}

#undef VPACK__REQUIRE
#undef VPACK__TRY
#undef VPACK__EACH
#undef VPACK__FINITE
#undef VPACK__NAMED

#endif
