/* SPDX-License-Identifier: MIT */
/* ==== Checking a dense mesh. In one that passes, every read is in range and every value finite. ==== */

/* From 2^-100 to 2^`most`. By the bits, so that it holds under fast-math too. */
static inline int vpack_dense__is_step(float step, uint32_t most) {
  uint32_t bits;
  memcpy(&bits, &step, 4);
  return bits >= (127u - 100u) << 23 && bits <= (127u + most) << 23;
}

static inline const char *vpack_dense__check_descriptor(const vpack_dense *mesh, uint32_t joint_count) {
  vpack_dense_descriptor d;
  uint32_t components;
  VPACK__REQUIRE(mesh->cluster_count && mesh->word_count >= 8u, "a dense mesh is empty");
  d = vpack_dense_describe(mesh);
  VPACK__REQUIRE(d.uv_maps <= VPACK_DENSE_UV_MAPS && d.colors <= VPACK_DENSE_COLORS && d.attributes <= VPACK_DENSE_ATTRIBUTES &&
                       d.influences <= VPACK_DENSE_INFLUENCES, "a dense mesh has too many attributes");
  VPACK__REQUIRE(vpack_dense__morphs_at(&d) + (d.morph_targets ? (uint64_t)mesh->cluster_count + 1u : 0u) <= mesh->word_count,
                       "a dense mesh's tables reach past its data");
  VPACK__REQUIRE(vpack_dense__is_step(d.position_step, 100) && vpack_dense__is_step(d.morph_step, 100) &&
                       vpack_dense__is_step(d.morph_normal_step, 100) && d.normal_scale && d.weight_scale, "a step is out of range");
  components = (d.tangent_scale ? 7u : 5u) + (d.influences ? 2u * d.influences - 1u : 0u);
  for (uint32_t i = 0; i < vpack_dense__layers(&d); i++) {
    vpack_dense_layer layer = vpack_dense_get_layer(mesh->data, i);
    int is_uv = i < d.uv_maps, is_color = i - d.uv_maps < d.colors;
    VPACK__REQUIRE(vpack_dense__is_step(layer.step, is_color ? 0 : 100), "a step is out of range");
    VPACK__REQUIRE(is_uv ? layer.components == 2u : layer.components >= (is_color ? 3u : 1u) && layer.components <= 4u,
                         "a dense mesh miscounts its components");
    components += layer.components;
  }
  VPACK__REQUIRE(components == d.components, "a dense mesh miscounts its components");
  VPACK__REQUIRE(!d.influences == !joint_count && !d.influences == !d.joint_entries, "a mesh's weights do not match its vertices");
  for (uint32_t i = 0; i < d.joint_entries; i++)
    VPACK__REQUIRE((uint32_t)vpack_dense__joint(mesh->data, &d, i) < joint_count, "a joint is out of range");
  return NULL;
}

/* Sets `*end` to the word that follows the directory and the records. */
static inline const char *vpack_dense__check_directory(const vpack_dense *mesh, uint64_t *end) {
  vpack_dense_descriptor d = vpack_dense_describe(mesh);
  const uint32_t *entries = mesh->data + vpack_dense__morphs_at(&d);
  *end = vpack_dense__morphs_at(&d);
  if (!d.morph_targets) return NULL;
  *end += (uint64_t)mesh->cluster_count + 1u;
  VPACK__REQUIRE(entries[0] == *end, "a dense mesh's morphs are misplaced");
  for (uint32_t i = 0; i < mesh->cluster_count; i++)
    VPACK__REQUIRE(entries[i + 1u] >= entries[i] && (entries[i + 1u] - entries[i]) % VPACK_DENSE__MORPH_WORDS == 0 &&
                         entries[i + 1u] <= mesh->word_count, "a dense mesh's morphs are misplaced");
  *end = entries[mesh->cluster_count];
  return NULL;
}

/* The cluster's data must begin at `*end`, which is moved past it. */
static inline const char *vpack_dense__check_extent(const vpack_dense_cluster *c, uint32_t word_count, uint64_t *end) {
  uint32_t bits = 7u * c->reference_count;
  VPACK__REQUIRE(c->header->data_offset == *end, "clusters do not cover their data");
  *end += c->descriptor.components - 3u + 3u * vpack_dense__groups(c);
  VPACK__REQUIRE(*end <= word_count, "clusters do not cover their data");
  for (uint32_t i = 0; i < c->descriptor.components; i++) {
    VPACK__REQUIRE((vpack_dense__field(c, i) & 31u) <= 26u, "a field is too wide");
    bits += c->vertex_count * (vpack_dense__field(c, i) & 31u);
  }
  *end += (bits + 31u) / 32u;
  return NULL;
}

/* Likewise for the offsets of the cluster's morphs. */
static inline const char *vpack_dense__check_morphs(const vpack_dense_cluster *c, uint64_t *end) {
  for (uint32_t record = 0; record < c->morph_count; record++) {
    const vpack_dense_morph *morph = c->morphs + record;
    uint32_t count = 0, bits = 0;
    VPACK__REQUIRE(morph->target < c->descriptor.morph_targets && (!record || morph->target > morph[-1].target),
                         "a morph target is out of range");
    for (uint32_t v = 0; v < VPACK_DENSE_LIMIT; v++) {
      uint32_t moved = morph->moved[v / 32u] >> v % 32u & 1u;
      VPACK__REQUIRE(!moved || v < c->vertex_count, "an index is out of range");
      count += moved;
    }
    for (int i = 0; i < 6; i++) {
      VPACK__REQUIRE((morph->fields[i] & 31u) <= 26u, "a field is too wide");
      bits += count * (morph->fields[i] & 31u);
    }
    VPACK__REQUIRE(morph->data_offset == *end, "clusters do not cover their data");
    *end += (bits + 31u) / 32u;
  }
  return NULL;
}

static inline const char *vpack_dense__check_triangles(const vpack_dense_cluster *c) {
  uint32_t news = 0, given = c->triangle_count;
  for (uint32_t group = 0; group < vpack_dense__groups(c); group++) {
    const uint32_t *flags = vpack_dense__flags(c) + 3u * group;
    uint32_t left = c->triangle_count - 32u * group, used = left < 32u ? (1u << left) - 1u : 0xFFFFFFFFu;
    VPACK__REQUIRE(flags[0] & 1u, "a strip has no start");
    news += vpack_dense__ones(flags[2] & used) + 2u * vpack_dense__ones(flags[0] & flags[1] & used);
    given += 2u * vpack_dense__ones(flags[0] & used);
  }
  VPACK__REQUIRE(given - news == c->reference_count, "a cluster miscounts its references");
  VPACK__REQUIRE(news <= c->vertex_count, "an index is out of range");
  for (uint32_t i = 0; i < c->reference_count; i++)
    VPACK__REQUIRE(vpack__bits(vpack_dense__references(c), 7u * i, 7u) < c->vertex_count, "an index is out of range");
  return NULL;
}

static inline const char *vpack_dense__check_vertices(const vpack_dense_cluster *c) {
  const vpack_dense_descriptor *d = &c->descriptor;
  const int8_t *cone = c->header->cone;
  VPACK__REQUIRE((cone[0] || cone[1] || cone[2]) && cone[3] >= 0, "a cone has no direction");
  for (uint32_t v = 0; v < c->vertex_count; v++) {
    int32_t codes[VPACK_DENSE__MOST_COMPONENTS + 1] = {0}, left = d->weight_scale;
    const int32_t *joints = codes + d->components - (d->influences ? 2 * d->influences - 1 : 0);
    vpack_dense__codes(c, v, codes);
    VPACK__REQUIRE(vpack_dense__abs(codes[3]) <= d->normal_scale && vpack_dense__abs(codes[4]) <= d->normal_scale, "a normal is out of range");
    VPACK__REQUIRE(!d->tangent_scale || (codes[5] >= -2 * d->tangent_scale && codes[5] <= 4 * d->tangent_scale && (uint32_t)codes[6] <= 1u),
                         "a tangent is out of range");
    for (int i = 0; i < d->influences; i++) {
      int32_t weight = i ? joints[d->influences + i - 1] : 0;
      VPACK__REQUIRE(joints[i] >= 0 && (uint32_t)joints[i] < d->joint_entries, "a joint is out of range");
      VPACK__REQUIRE(weight >= 0 && (left -= weight) >= 0, "a weight is out of range");
    }
  }
  return NULL;
}

/* Checks everything, in time proportional to the mesh's size. `joint_count` is its skeleton's, or 0 without one. */
static inline const char *vpack_dense__check(const vpack_dense *mesh, uint32_t joint_count) {
  uint64_t end;
  VPACK__TRY(vpack_dense__check_descriptor(mesh, joint_count));
  VPACK__TRY(vpack_dense__check_directory(mesh, &end));
  for (uint32_t i = 0; i < mesh->cluster_count; i++) {
    vpack_dense_cluster c = vpack_dense_get_cluster(mesh, i);
    VPACK__TRY(vpack_dense__check_extent(&c, mesh->word_count, &end));
  }
  for (uint32_t i = 0; i < mesh->cluster_count; i++) {
    vpack_dense_cluster c = vpack_dense_get_cluster(mesh, i);
    VPACK__TRY(vpack_dense__check_morphs(&c, &end));
  }
  VPACK__REQUIRE(end + 2u == mesh->word_count, "clusters do not cover their data");
  for (uint32_t i = 0; i < mesh->cluster_count; i++) {
    vpack_dense_cluster c = vpack_dense_get_cluster(mesh, i);
    VPACK__TRY(vpack_dense__check_triangles(&c));
    VPACK__TRY(vpack_dense__check_vertices(&c));
  }
  return NULL;
}

static inline const char *vpack__check_dense(const vpack_file *f, const vpack_mesh *mesh) {
  uint32_t widths[VPACK_CHANNEL_COUNT] = {0};
  uint64_t vertices = 0, triangles = 0;
  vpack_span ranges;
  vpack_dense dense;
  vpack_dense_descriptor d;
  VPACK__REQUIRE(f->counts[VPACK_DENSE_MESHES], "a mesh's ranges do not cover its clusters");
  dense = vpack_get_dense(f, mesh);
  ranges = f->dense_meshes[mesh - f->meshes].dense_ranges;
  VPACK__TRY(vpack__check_ranges(mesh, f->dense_ranges + ranges.first, ranges.count, dense.cluster_count));
  VPACK__TRY(vpack_dense__check(&dense, mesh->joint_count));
  for (uint32_t i = 0; i < dense.cluster_count; i++) {
    vpack_dense_cluster c = vpack_dense_get_cluster(&dense, i);
    vertices += c.vertex_count;
    triangles += c.triangle_count;
  }
  VPACK__REQUIRE(mesh->vertex_count == vertices && mesh->triangle_count == triangles, "a mesh's counts are wrong");
  d = vpack_dense_describe(&dense);
  for (uint32_t i = 0; i < d.uv_maps; i++) widths[i < 3u ? VPACK_UV0 + i : (uint32_t)VPACK_UV3] = 2u;
  for (uint32_t i = 0; i < d.colors; i++) widths[VPACK_COLOR0 + i] = 4u;
  for (uint32_t i = 0; i < d.attributes; i++)
    widths[VPACK_ATTRIBUTE0 + i] = vpack_dense_get_layer(dense.data, i + d.uv_maps + d.colors).components;
  return vpack__check_channels(f, mesh, widths);
}

static inline uint32_t vpack__dense_morph_count(const vpack_file *f, const vpack_mesh *mesh) {
  const vpack_dense dense = vpack_get_dense(f, mesh);
  return vpack_dense_describe(&dense).morph_targets;
}
