/* SPDX-License-Identifier: MIT */
/* ==== The 20-byte vertex. ==== */

/* A slot's offsets count from the start of its mesh's spans. */
typedef struct vpack_slot {
  uint32_t material, vertex_offset, vertex_count, first_index, index_count, joint_offset, joint_count;
  float position_offset[3], position_scale[3], uv_offset[2], uv_scale[2];
} vpack_slot;

typedef struct vpack_vertex20 { uint16_t position[3], flags, uv[2]; int16_t normal[2], tangent[2]; } vpack_vertex20;
typedef struct vpack_weights16 { uint16_t joints[4], weights[4]; } vpack_weights16;
typedef struct vpack_weights8 { uint8_t joints[4], weights[4]; } vpack_weights8;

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

static inline const char *vpack__check_vertex20(const vpack_file *f, const vpack_mesh *mesh) {
  const uint32_t widths[VPACK_CHANNEL_COUNT] = {2u};
  uint32_t vertices = 0, indices = 0, joints = 0, wide = mesh->weights16.count, narrow = mesh->weights8.count;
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
  return vpack__check_channels(f, mesh, widths);
}
