/* SPDX-License-Identifier: MIT */
/* ==== What makes a flex mesh safe to decode. ==== */

static inline int vpack__flex_is_possible(const vpack_flex_field *field) {
#define VPACK_X(KIND) (1u << VPACK_FLEX_##KIND)
  /* From the last role to the first: its first semantic, its kinds, its least and most components, and whether it may have a grid. */
  static const struct { uint32_t first, kinds, least, most, gridded; } roles[] = {
    {VPACK_FLEX_ATTRIBUTE0, VPACK_X(FLOAT) | VPACK_X(UINT), 1, 4, 1},
    {VPACK_FLEX_WEIGHTS0, VPACK_X(FLOAT) | VPACK_X(UNORM), 1, 4, 0},
    {VPACK_FLEX_JOINTS0, VPACK_X(UINT), 1, 4, 0},
    {VPACK_FLEX_COLOR0, VPACK_X(FLOAT) | VPACK_X(UINT) | VPACK_X(UNORM) | VPACK_X(SRGB), 3, 4, 1},
    {VPACK_FLEX_UV0, VPACK_X(FLOAT) | VPACK_X(UINT), 2, 2, 1},
    {VPACK_FLEX_TANGENT, VPACK_X(FLOAT) | VPACK_X(SNORM) | VPACK_X(BIASED) | VPACK_X(ANGLE), 4, 4, 0},
    {VPACK_FLEX_NORMAL, VPACK_X(FLOAT) | VPACK_X(SNORM) | VPACK_X(BIASED) | VPACK_X(OCTAHEDRAL), 3, 3, 0},
    {VPACK_FLEX_POSITION, VPACK_X(FLOAT) | VPACK_X(UINT) | VPACK_X(SINT), 3, 3, 1},
  };
#undef VPACK_X
  uint32_t role = 0, kind = field->kind, count = field->components, first = field->bits[0];
  while (field->semantic < roles[role].first) role++;
  if (kind > VPACK_FLEX_ANGLE || !(roles[role].kinds >> kind & 1u)) return 0;
  if (kind >= VPACK_FLEX_OCTAHEDRAL ? count != 2u : count < roles[role].least || count > roles[role].most) return 0;
  for (uint32_t i = 0; i < 4; i++) {
    uint32_t bits = field->bits[i];
    int fits = i >= count                ? bits == 0u
             : kind == VPACK_FLEX_FLOAT  ? bits == first && (bits == 16u || bits == 32u)
             : kind == VPACK_FLEX_ANGLE  ? (i ? bits == 1u : bits >= 2u && bits <= 16u)
             : kind == VPACK_FLEX_UINT   ? bits <= 24u
             : kind == VPACK_FLEX_SINT || kind == VPACK_FLEX_SNORM || kind == VPACK_FLEX_OCTAHEDRAL ? bits == first && bits >= 2u && bits <= 16u
             : bits <= 16u;
    if (!fits || (field->semantic == VPACK_FLEX_POSITION && i < count && bits < 16u)) return 0;
  }
  return field->grid == VPACK_FLEX_NO_GRID || roles[role].gridded;
}

static inline const char *vpack__check_flex_field(const vpack_file *f, const vpack_mesh *mesh, const vpack_flex_field *field) {
  const vpack_flex_mesh *own = vpack_get_flex_mesh(f, mesh);
  const uint8_t *bits = field->bits;
  int is_joints = field->semantic == VPACK_FLEX_JOINTS0 || field->semantic == VPACK_FLEX_JOINTS0 + 1;
  uint32_t exponent = bits[0] == 16u ? 0x7C00u : 0x7F800000u;
  VPACK__REQUIRE(vpack__flex_is_possible(field), "a field is impossible");
  VPACK__REQUIRE(field->grid == VPACK_FLEX_NO_GRID || (uint32_t)field->grid + field->components <= own->flex_grids.count / own->flex_slots.count, "a field's grid is missing");
  VPACK__REQUIRE(field->first_bit + bits[0] + bits[1] + bits[2] + bits[3] <= 32 * field->stride_words &&
                 field->first_word + (uint64_t)field->stride_words * mesh->vertex_count <= own->flex_vertices.count, "a field lies outside its vertices");
  for (uint32_t vertex = 0; (is_joints || field->kind == VPACK_FLEX_FLOAT) && vertex < mesh->vertex_count; vertex++)
    for (uint32_t i = 0; i < field->components; i++) {
      uint32_t code = vpack__flex_code(f, own, field, vertex, i);
      VPACK__REQUIRE(!is_joints || code < mesh->joint_count, "a joint is out of range");
      VPACK__REQUIRE(is_joints || (code & exponent) != exponent, "it holds a NaN or an infinity");
    }
  return NULL;
}

static inline const char *vpack__check_flex_slots(const vpack_file *f, const vpack_mesh *mesh, const vpack_flex_mesh *own) {
  uint32_t vertices = 0, indices = 0;
  VPACK__EACH(vpack_flex_slot, slot, f->flex_slots + own->flex_slots.first, own->flex_slots.count) {
    VPACK__REQUIRE(vpack__follows(&vertices, slot->vertex_offset, slot->vertex_count, mesh->vertex_count) &&
                   vpack__follows(&indices, slot->first_index, slot->index_count, own->flex_indices.count), "a mesh's slots do not cover its buffers");
    VPACK__REQUIRE(slot->vertex_count <= 65535u && slot->index_count && slot->index_count % 3u == 0, "a slot's counts are impossible");
    VPACK__REQUIRE(slot->material < mesh->material_count, "a material is missing");
    VPACK__EACH(uint16_t, index, f->flex_indices + own->flex_indices.first + slot->first_index, slot->index_count)
      VPACK__REQUIRE(*index < slot->vertex_count, "an index is out of range");
  }
  VPACK__REQUIRE(own->flex_slots.count && vertices == mesh->vertex_count && indices == own->flex_indices.count &&
                 own->flex_grids.count % own->flex_slots.count == 0, "a mesh's slots do not cover its buffers");
  VPACK__REQUIRE(mesh->triangle_count == indices / 3u, "a mesh's counts are wrong");
  VPACK__EACH(vpack_flex_grid, grid, f->flex_grids + own->flex_grids.first, own->flex_grids.count) VPACK__FINITE(*grid);
  return NULL;
}

static inline const char *vpack__check_flex_morphs(const vpack_file *f, const vpack_mesh *mesh, const vpack_flex_mesh *own) {
  uint32_t deltas = 0;
  VPACK__EACH(vpack_flex_morph, target, f->flex_morphs + own->flex_morphs.first, own->flex_morphs.count) {
    uint32_t next = 0;
    VPACK__FINITE(target->position_scale);
    VPACK__FINITE(target->normal_scale);
    VPACK__REQUIRE(vpack__follows(&deltas, target->first_delta, target->delta_count, own->flex_deltas.count), "a mesh's targets lack deltas");
    VPACK__EACH(vpack_flex_delta, delta, f->flex_deltas + own->flex_deltas.first + target->first_delta, target->delta_count) {
      VPACK__REQUIRE(delta->vertex >= next && delta->vertex < mesh->vertex_count, "a morph target's vertices are wrong");
      next = delta->vertex + 1u;
    }
  }
  VPACK__REQUIRE(deltas == own->flex_deltas.count, "a mesh's targets lack deltas");
  return NULL;
}

static inline const char *vpack__check_flex(const vpack_file *f, const vpack_mesh *mesh) {
  uint32_t has[VPACK_FLEX_SEMANTIC_COUNT] = {0}, widths[VPACK_CHANNEL_COUNT] = {0}, next = 0;
  const uint32_t *joints = has + VPACK_FLEX_JOINTS0, *weights = has + VPACK_FLEX_WEIGHTS0;
  const vpack_flex_mesh *own;
  VPACK__REQUIRE(f->counts[VPACK_FLEX_MESHES], "a mesh's slots do not cover its buffers");
  own = vpack_get_flex_mesh(f, mesh);
  VPACK__TRY(vpack__check_flex_slots(f, mesh, own));
  VPACK__EACH(vpack_flex_field, field, f->flex_fields + own->flex_fields.first, own->flex_fields.count) {
    VPACK__REQUIRE(next < 2u ? field->semantic == next : field->semantic >= next && field->semantic < VPACK_FLEX_SEMANTIC_COUNT, "a mesh's fields are out of order");
    VPACK__TRY(vpack__check_flex_field(f, mesh, field));
    has[field->semantic] = field->components;
    next = field->semantic + 1u;
  }
  VPACK__REQUIRE(next >= 2u, "a mesh's fields are out of order");
  VPACK__REQUIRE(joints[0] == weights[0] && joints[1] == weights[1] && !joints[0] == !mesh->joint_count && (joints[0] == 4u || !joints[1]),
                 "a mesh's weights do not match its vertices");
  VPACK__TRY(vpack__check_flex_morphs(f, mesh, own));
  for (int i = 0; i < 4; i++) widths[i < 3 ? VPACK_UV0 + i : VPACK_UV3] = has[VPACK_FLEX_UV0 + i];
  for (int i = 0; i < 2; i++) widths[VPACK_COLOR0 + i] = has[VPACK_FLEX_COLOR0 + i] ? 4u : 0u;
  for (int i = 0; i < 16; i++) widths[VPACK_ATTRIBUTE0 + i] = has[VPACK_FLEX_ATTRIBUTE0 + i];
  return vpack__check_channels(f, mesh, widths);
}

static inline uint32_t vpack__flex_morph_count(const vpack_file *f, const vpack_mesh *mesh) {
  return vpack_get_flex_mesh(f, mesh)->flex_morphs.count;
}
