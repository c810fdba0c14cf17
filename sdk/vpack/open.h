/* SPDX-License-Identifier: MIT */
/* ==== Opening a file. ==== */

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

/* Holds the directory's next entry against the file, and moves `*end` past its section. */
#define VPACK__SECTION(ID, name, type) \
  f->name = (const type *)data; \
  f->counts[VPACK_##ID] = 0; \
  if (section < directory + header->section_count) { \
    VPACK__REQUIRE(section->stride == sizeof(type), "its " #name " have the wrong size"); \
    VPACK__REQUIRE(section->offset >= end && section->offset % 256u == 0, "its " #name " are misplaced"); \
    end = section->offset + (uint64_t)section->count * sizeof(type); \
    VPACK__REQUIRE(section->offset <= size && end <= size, "its " #name " reach past its end"); \
    f->name = (const type *)((const char *)data + section->offset); \
    f->counts[VPACK_##ID] = section++->count; \
  }

/* Sets the pointers, in constant time, and believes what the sections hold: for files that a build step has verified.
 * `data` is aligned to 8 bytes and must outlive `f`. */
static inline const char *vpack_open_trusted(vpack_file *f, const void *data, size_t size) {
  const vpack_header *header;
  const vpack_section *directory, *section;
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
  VPACK__REQUIRE(header->section_count >= VPACK_REQUIRED_SECTIONS && end <= size, "its count of sections is wrong");
  section = directory = (const vpack_section *)(header + 1);
  VPACK_SECTIONS(VPACK__SECTION)
  return NULL;
}

/* Each span: the record that has it, that record's section, and the section that it is a span of. */
#define VPACK__SPANS(X) \
  X(vpack_object, objects, OBJECTS, levels, LEVELS) \
  X(vpack_object, objects, OBJECTS, instances, INSTANCES) \
  X(vpack_level, levels, LEVELS, bindings, BINDINGS) \
  X(vpack_skin, skins, SKINS, inverse_binds, INVERSE_BINDS) \
  X(vpack_skeleton, skeletons, SKELETONS, joints, JOINTS) \
  X(vpack_mesh, meshes, MESHES, channels, CHANNELS) \
  X(vpack_material_detail, material_details, MATERIAL_DETAILS, images, IMAGES) \
  X(vpack_mesh_detail, mesh_details, MESH_DETAILS, morph_targets, MORPH_TARGETS) \
  X(vpack_mesh_detail, mesh_details, MESH_DETAILS, bones, BONES) \
  X(vpack_morph_target, morph_targets, MORPH_TARGETS, morph_offsets, MORPH_OFFSETS) \
  X(vpack_clip, clips, CLIPS, times, TIMES) \
  X(vpack_clip, clips, CLIPS, tracks, TRACKS) \
  X(vpack_track, tracks, TRACKS, values, VALUES)

/* Likewise for the spans that a mesh has into its format's sections, with that format first. */
#define VPACK__BUFFERS(X) \
  X(VERTEX20, vpack_mesh, meshes, MESHES, slots, SLOTS) \
  X(VERTEX20, vpack_mesh, meshes, MESHES, vertices, VERTICES) \
  X(VERTEX20, vpack_mesh, meshes, MESHES, indices, INDICES) \
  X(VERTEX20, vpack_mesh, meshes, MESHES, weights16, WEIGHTS16) \
  X(VERTEX20, vpack_mesh, meshes, MESHES, weights8, WEIGHTS8) \
  X(VERTEX20, vpack_mesh, meshes, MESHES, joint_tables, JOINT_TABLES) \
  X(CLUSTER, vpack_mesh, meshes, MESHES, ranges, RANGES) \
  X(CLUSTER, vpack_mesh, meshes, MESHES, clusters, CLUSTERS) \
  X(CLUSTER, vpack_mesh, meshes, MESHES, cluster_data, CLUSTER_DATA) \
  X(CLUSTER, vpack_mesh, meshes, MESHES, dxr2_offsets, DXR2_OFFSETS) \
  X(CLUSTER, vpack_mesh, meshes, MESHES, dxr2_data, DXR2_DATA) \
  X(DENSE, vpack_dense_mesh, dense_meshes, DENSE_MESHES, dense_ranges, DENSE_RANGES) \
  X(DENSE, vpack_dense_mesh, dense_meshes, DENSE_MESHES, dense_clusters, DENSE_CLUSTERS) \
  X(DENSE, vpack_dense_mesh, dense_meshes, DENSE_MESHES, dense_data, DENSE_DATA) \
  X(FLEX, vpack_flex_mesh, flex_meshes, FLEX_MESHES, flex_fields, FLEX_FIELDS) \
  X(FLEX, vpack_flex_mesh, flex_meshes, FLEX_MESHES, flex_slots, FLEX_SLOTS) \
  X(FLEX, vpack_flex_mesh, flex_meshes, FLEX_MESHES, flex_grids, FLEX_GRIDS) \
  X(FLEX, vpack_flex_mesh, flex_meshes, FLEX_MESHES, flex_vertices, FLEX_VERTICES) \
  X(FLEX, vpack_flex_mesh, flex_meshes, FLEX_MESHES, flex_indices, FLEX_INDICES) \
  X(FLEX, vpack_flex_mesh, flex_meshes, FLEX_MESHES, flex_morphs, FLEX_MORPHS) \
  X(FLEX, vpack_flex_mesh, flex_meshes, FLEX_MESHES, flex_deltas, FLEX_DELTAS)

/* The spans into each section lie end to end and cover it, so that no element is checked twice. */
static inline const char *vpack__check_spans(const vpack_file *f) {
#define VPACK_X(type, owners, OWNERS, name, ID) { \
    uint32_t end = 0; \
    VPACK__EACH(type, owner, f->owners, f->counts[VPACK_##OWNERS]) \
      VPACK__REQUIRE(vpack__follows(&end, owner->name.first, owner->name.count, f->counts[VPACK_##ID]), "its " #name " are not all accounted for"); \
    VPACK__REQUIRE(end == f->counts[VPACK_##ID], "its " #name " are not all accounted for"); \
  }
#define VPACK_Y(FORMAT, type, owners, OWNERS, name, ID) \
  VPACK__REQUIRE(!f->counts[VPACK_##OWNERS] || f->counts[VPACK_##OWNERS] == f->counts[VPACK_MESHES], "its " #owners " do not match its meshes"); \
  VPACK_X(type, owners, OWNERS, name, ID) \
  for (uint32_t i = 0; i < f->counts[VPACK_##OWNERS]; i++) \
    VPACK__REQUIRE(f->meshes[i].format == VPACK_FORMAT_##FORMAT || !f->owners[i].name.count, "a mesh has buffers of another format");
  VPACK__SPANS(VPACK_X)
  VPACK__BUFFERS(VPACK_Y)
#undef VPACK_X
#undef VPACK_Y
  return NULL;
}

static inline const char *vpack__check_meshes(const vpack_file *f) {
  /* By format: the first version that holds it, its check, and the count of its own morph targets if it holds any. */
  const struct { uint32_t version; const char *(*check)(const vpack_file *, const vpack_mesh *); vpack__morph_count morph_count; } formats[] = {
    {1u, vpack__check_vertex20, NULL},
    {1u, vpack__check_cluster, NULL},
    {2u, vpack__check_dense, vpack__dense_morph_count},
    {2u, vpack__check_flex, vpack__flex_morph_count},
  };
  uint32_t version = 1u;
  VPACK__EACH(vpack_mesh, mesh, f->meshes, f->counts[VPACK_MESHES]) {
    VPACK__NAMED(mesh);
    VPACK__FINITE(mesh->box_min);
    VPACK__FINITE(mesh->box_max);
    VPACK__REQUIRE(mesh->format < sizeof formats / sizeof *formats, "a mesh's format is unknown");
    VPACK__TRY(formats[mesh->format].check(f, mesh));
    VPACK__TRY(vpack__check_morphs(f, mesh, formats[mesh->format].morph_count));
    if (formats[mesh->format].version > version) version = formats[mesh->format].version;
  }
  VPACK__REQUIRE(version == f->header->version, "its version does not match its formats");
  return NULL;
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
  VPACK__TRY(vpack__check_scene(f));
  return vpack__check_meshes(f);
}
