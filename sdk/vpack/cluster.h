/* SPDX-License-Identifier: MIT */
/* ==== The cluster format. ==== */

/* Their offsets count from the start of their mesh's spans. */
typedef struct vpack_range { uint32_t material, first_cluster, cluster_count; } vpack_range;
typedef struct vpack_cluster_header { uint32_t words[4]; uint16_t box_min[3], box_max[3]; uint32_t data_offset; } vpack_cluster_header;
typedef struct vpack_block { uint32_t words[2]; } vpack_block;

typedef struct {
  uint32_t vertex_count, triangle_count, uv_channels, color_channels, skin_attributes, bits[3];
  int32_t anchor[3], exponent;
  uint32_t normals, uvs, colors, skins, triangles, end; /* the word of `data` at which each section begins */
  const uint32_t *data;                                 /* begins with the positions */
} vpack_cluster;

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

static inline const char *vpack__check_ranges(const vpack_mesh *mesh, const vpack_range *ranges, uint32_t count, uint32_t clusters) {
  uint32_t end = 0;
  VPACK__EACH(vpack_range, range, ranges, count) {
    VPACK__REQUIRE(vpack__follows(&end, range->first_cluster, range->cluster_count, clusters), "a mesh's ranges do not cover its clusters");
    VPACK__REQUIRE(range->material < mesh->material_count, "a material is missing");
  }
  VPACK__REQUIRE(clusters && end == clusters, "a mesh's ranges do not cover its clusters");
  return NULL;
}

static inline const char *vpack__check_cluster(const vpack_file *f, const vpack_mesh *mesh) {
  const vpack_cluster_header *headers = f->clusters + mesh->clusters.first;
  uint32_t clusters = mesh->clusters.count, blocks = 0, dxr2_words = 0, corners[3], widths[VPACK_CHANNEL_COUNT] = {0};
  uint64_t vertices = 0, triangles = 0;
  vpack_cluster first;
  VPACK__TRY(vpack__check_ranges(mesh, f->ranges + mesh->ranges.first, mesh->ranges.count, clusters));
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
  for (uint32_t i = 0; i < first.uv_channels; i++) widths[VPACK_UV0 + i] = 2u;
  for (uint32_t i = 0; i < first.color_channels; i++) widths[VPACK_COLOR0 + i] = 4u;
  return vpack__check_channels(f, mesh, widths);
}
