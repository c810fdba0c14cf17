/* SPDX-License-Identifier: MIT */
/* ==== The dense format. ====
 *
 *   vpack_dense dense = vpack_get_dense(&file, mesh);
 *   vpack_dense_cluster cluster = vpack_dense_get_cluster(&dense, 0);
 *   vpack_dense_vertex vertex = vpack_dense_get_vertex(&cluster, 0);
 */

#define VPACK_DENSE_LIMIT 128u /* on a cluster's vertices, and on its triangles */
enum { VPACK_DENSE_UV_MAPS = 4, VPACK_DENSE_COLORS = 2, VPACK_DENSE_ATTRIBUTES = 16, VPACK_DENSE_INFLUENCES = 8 };

/* ---- The stored records ---- */

typedef struct vpack_dense_mesh { vpack_span dense_ranges, dense_clusters, dense_data; } vpack_dense_mesh;
typedef struct vpack_dense_header { uint32_t position[3], data_offset, counts; int8_t cone[4]; } vpack_dense_header;

/* A mesh's data begins with this, and then a vpack_dense_layer for each UV map, colour and custom attribute. */
typedef struct {
  uint8_t uv_maps, colors, attributes, influences;
  float position_step;
  uint16_t normal_scale, tangent_scale, weight_scale, morph_targets;
  float morph_step, morph_normal_step;
  uint32_t joint_entries, components;
} vpack_dense_descriptor;

typedef struct { float step; uint32_t components; } vpack_dense_layer;
typedef struct { uint32_t target, data_offset, moved[4], fields[6]; } vpack_dense_morph;

/* ---- Decoding ---- */

typedef struct {
  const vpack_dense_header *headers;
  uint32_t cluster_count;
  const uint32_t *data;
  uint32_t word_count;
} vpack_dense;

typedef struct {
  uint32_t vertex_count, triangle_count, reference_count;
  uint32_t morph_count; /* of the targets that move any of its vertices */
  const vpack_dense_morph *morphs;
  const vpack_dense_header *header;
  const uint32_t *data; /* the mesh's */
  vpack_dense_descriptor descriptor;
} vpack_dense_cluster;

/* What the mesh does not have is zero. A colour without alpha has an alpha of one. */
typedef struct {
  float position[3], normal[3], tangent[4];
  float uvs[VPACK_DENSE_UV_MAPS][2], colors[VPACK_DENSE_COLORS][4], attributes[VPACK_DENSE_ATTRIBUTES][4];
  int32_t joints[VPACK_DENSE_INFLUENCES];
  float weights[VPACK_DENSE_INFLUENCES];
} vpack_dense_vertex;

typedef struct { float position[3], normal[3]; } vpack_dense_move;
typedef struct { float low[3], high[3], cone_axis[3], cone_cutoff; } vpack_dense_bounds;

enum { VPACK_DENSE__MOST_COMPONENTS = 7 + 8 + 8 + 4 * VPACK_DENSE_ATTRIBUTES + 15, VPACK_DENSE__MORPH_WORDS = 12 };

static inline vpack_dense vpack_get_dense(const vpack_file *f, const vpack_mesh *mesh) {
  const vpack_dense_mesh *spans = f->dense_meshes + (mesh - f->meshes);
  vpack_dense dense = {f->dense_clusters + spans->dense_clusters.first, spans->dense_clusters.count,
                       f->dense_data + spans->dense_data.first, spans->dense_data.count};
  return dense;
}

static inline vpack_dense_descriptor vpack_dense_describe(const vpack_dense *mesh) {
  vpack_dense_descriptor d;
  memcpy(&d, mesh->data, sizeof d);
  return d;
}

/* Layers are the UV maps, then the colours, then the custom attributes. */
static inline vpack_dense_layer vpack_dense_get_layer(const uint32_t *data, uint32_t index) {
  vpack_dense_layer layer;
  memcpy(&layer, data + 8u + 2u * index, sizeof layer);
  return layer;
}

static inline uint32_t vpack_dense__layers(const vpack_dense_descriptor *d) { return (uint32_t)(d->uv_maps + d->colors + d->attributes); }
static inline uint32_t vpack_dense__joints_at(const vpack_dense_descriptor *d) { return 8u + 2u * vpack_dense__layers(d); }
static inline uint32_t vpack_dense__morphs_at(const vpack_dense_descriptor *d) { return vpack_dense__joints_at(d) + d->joint_entries / 2u + d->joint_entries % 2u; }

/* `index` is below mesh->cluster_count. */
static inline vpack_dense_cluster vpack_dense_get_cluster(const vpack_dense *mesh, uint32_t index) {
  vpack_dense_cluster c;
  c.header = mesh->headers + index;
  c.data = mesh->data;
  c.descriptor = vpack_dense_describe(mesh);
  c.vertex_count = (c.header->counts & 127u) + 1u;
  c.triangle_count = (c.header->counts >> 7 & 127u) + 1u;
  c.reference_count = c.header->counts >> 14 & 511u;
  c.morph_count = 0;
  c.morphs = NULL;
  if (c.descriptor.morph_targets) {
    const uint32_t *entry = mesh->data + vpack_dense__morphs_at(&c.descriptor) + index;
    c.morph_count = (entry[1] - entry[0]) / VPACK_DENSE__MORPH_WORDS;
    c.morphs = (const vpack_dense_morph *)(mesh->data + entry[0]);
  }
  return c;
}

static inline uint32_t vpack_dense__groups(const vpack_dense_cluster *c) { return (c->triangle_count + 31u) / 32u; }
static inline const uint32_t *vpack_dense__flags(const vpack_dense_cluster *c) { return c->data + c->header->data_offset + c->descriptor.components - 3u; }
static inline const uint32_t *vpack_dense__references(const vpack_dense_cluster *c) { return vpack_dense__flags(c) + 3u * vpack_dense__groups(c); }

static inline uint32_t vpack_dense__field(const vpack_dense_cluster *c, uint32_t component) {
  return component < 3u ? c->header->position[component] : c->data[c->header->data_offset + component - 3u];
}

static inline int32_t vpack_dense__low(uint32_t field) { return (int32_t)(field >> 5 ^ 1u << 26) - (1 << 26); }

/* Code `index` of a component that has `count`, whose offsets begin at `*bit`. Moves `*bit` past them. */
static inline int32_t vpack_dense__code(const uint32_t *words, uint32_t *bit, uint32_t field, uint32_t index, uint32_t count) {
  uint32_t width = field & 31u, offset = vpack__bits(words, *bit + index * width, width);
  *bit += count * width;
  return vpack_dense__low(field) + (int32_t)offset;
}

static inline void vpack_dense__codes(const vpack_dense_cluster *c, uint32_t index, int32_t *codes) {
  uint32_t bit = 7u * c->reference_count;
  for (uint32_t i = 0; i < c->descriptor.components; i++)
    codes[i] = vpack_dense__code(vpack_dense__references(c), &bit, vpack_dense__field(c, i), index, c->vertex_count);
}

static inline uint32_t vpack_dense__ones(uint32_t word) {
  word -= word >> 1 & 0x55555555u;
  word = (word & 0x33333333u) + (word >> 2 & 0x33333333u);
  return ((word + (word >> 4)) & 0x0F0F0F0Fu) * 0x01010101u >> 24;
}

static inline int32_t vpack_dense__abs(int32_t value) { return value < 0 ? -value : value; }

static inline void vpack_dense__unit(float unit[3], float x, float y, float z) {
  unit[0] = x, unit[1] = y, unit[2] = z;
  vpack__normalize(unit);
}

static inline void vpack_dense__normal(float normal[3], const int32_t codes[2], int32_t scale) {
  int32_t u = codes[0], v = codes[1], z = scale - vpack_dense__abs(u) - vpack_dense__abs(v), fold = z < 0 ? z : 0;
  vpack_dense__unit(normal, (float)(u < 0 ? u - fold : u + fold), (float)(v < 0 ? v - fold : v + fold), (float)z);
}

static inline void vpack_dense__tangent(float tangent[4], const int32_t codes[2], const float n[3], int32_t scale) {
  int32_t turn = codes[0] > 2 * scale ? codes[0] - 4 * scale : codes[0], along = scale - vpack_dense__abs(turn);
  float x = (float)along, y = (float)(turn < 0 ? vpack_dense__abs(along) - scale : scale - vpack_dense__abs(along));
  float s = n[2] < 0.0f ? -1.0f : 1.0f, a = -1.0f / (s + n[2]), b = n[0] * n[1] * a;
  vpack_dense__unit(tangent, (1.0f + s * n[0] * n[0] * a) * x + b * y, s * b * x + (s + n[1] * n[1] * a) * y, -s * n[0] * x - n[1] * y);
  tangent[3] = (float)(1 - 2 * codes[1]);
}

static inline int32_t vpack_dense__joint(const uint32_t *data, const vpack_dense_descriptor *d, uint32_t entry) {
  return (int32_t)(data[vpack_dense__joints_at(d) + entry / 2u] >> 16u * (entry % 2u) & 0xFFFFu);
}

/* `index` is below c->vertex_count. Colours are linear. */
static inline vpack_dense_vertex vpack_dense_get_vertex(const vpack_dense_cluster *c, uint32_t index) {
  const vpack_dense_descriptor *d = &c->descriptor;
  int32_t codes[VPACK_DENSE__MOST_COMPONENTS] = {0}, weights[VPACK_DENSE_INFLUENCES];
  const int32_t *next = codes + (d->tangent_scale ? 7 : 5);
  vpack_dense_vertex v;
  memset(&v, 0, sizeof v);
  vpack_dense__codes(c, index, codes);
  for (int i = 0; i < 3; i++) v.position[i] = (float)codes[i] * d->position_step;
  vpack_dense__normal(v.normal, codes + 3, d->normal_scale);
  if (d->tangent_scale) vpack_dense__tangent(v.tangent, codes + 5, v.normal, d->tangent_scale);
  for (uint32_t i = 0; i < vpack_dense__layers(d); i++) {
    vpack_dense_layer layer = vpack_dense_get_layer(c->data, i);
    uint32_t color = i - d->uv_maps;
    float *values = i < d->uv_maps ? v.uvs[i] : color < d->colors ? v.colors[color] : v.attributes[color - d->colors];
    for (uint32_t k = 0; k < layer.components; k++) values[k] = (float)*next++ * layer.step;
    if (color >= d->colors) continue;
    for (int k = 0; k < 3; k++) values[k] = values[k] > 0.04045f ? powf((values[k] + 0.055f) / 1.055f, 2.4f) : values[k] / 12.92f;
    if (layer.components == 3u) values[3] = 1.0f;
  }
  weights[0] = d->weight_scale;
  for (int i = 1; i < d->influences; i++) weights[0] -= weights[i] = next[d->influences + i - 1];
  for (int i = 0; i < d->influences; i++) {
    v.joints[i] = weights[i] ? vpack_dense__joint(c->data, d, (uint32_t)next[i]) : 0;
    v.weights[i] = (float)weights[i] / (float)d->weight_scale;
  }
  return v;
}

/* What target c->morphs[record].target adds to a vertex at a weight of one. `record` is below c->morph_count. */
static inline vpack_dense_move vpack_dense_get_move(const vpack_dense_cluster *c, uint32_t record, uint32_t index) {
  const vpack_dense_morph *morph = c->morphs + record;
  uint32_t own = morph->moved[index / 32u], place = vpack_dense__ones(own & ((1u << index % 32u) - 1u)), count = 0, bit = 0;
  vpack_dense_move move = {{0, 0, 0}, {0, 0, 0}};
  if (!(own >> index % 32u & 1u)) return move;
  for (uint32_t i = 0; i < 4u; i++) {
    if (i == index / 32u) place += count;
    count += vpack_dense__ones(morph->moved[i]);
  }
  for (int i = 0; i < 6; i++) {
    float code = (float)vpack_dense__code(c->data + morph->data_offset, &bit, morph->fields[i], place, count);
    if (i < 3) move.position[i] = code * c->descriptor.morph_step;
    else move.normal[i - 3] = code * c->descriptor.morph_normal_step;
  }
  return move;
}

/* All of a cluster's triangles, into room for c->triangle_count. Shaders decode each alone: see decode_dense.glsl. */
static inline void vpack_dense_get_triangles(const vpack_dense_cluster *c, uint8_t (*triangles)[3]) {
  uint32_t news = 0, references = 0, corners[3] = {0, 0, 0};
  for (uint32_t t = 0; t < c->triangle_count; t++) {
    const uint32_t *flags = vpack_dense__flags(c) + 3u * (t / 32u);
    uint32_t starts = flags[0] >> t % 32u & 1u, side = flags[1] >> t % 32u & 1u, is_new = flags[2] >> t % 32u & 1u;
    if (!starts) corners[side ? 0 : 1] = corners[2];
    for (int i = starts ? 0 : 2; i < 3; i++)
      corners[i] = (i == 2 ? is_new : side) ? news++ : vpack__bits(vpack_dense__references(c), 7u * references++, 7u);
    for (int i = 0; i < 3; i++) triangles[t][i] = (uint8_t)corners[i];
  }
}

/* For the mesh at rest. Where cone_cutoff is below 1, every triangle is seen from behind if, with `sight` from the eye
 * to the centre of the box, dot(sight, cone_axis) > cone_cutoff * length(sight) + length(high - low) / 2. */
static inline vpack_dense_bounds vpack_dense_get_bounds(const vpack_dense_cluster *c) {
  const vpack_dense_header *h = c->header;
  vpack_dense_bounds b;
  for (int i = 0; i < 3; i++) {
    uint32_t span = ((h->counts >> (23 + 3 * i) & 7u) + 9u) << (h->position[i] & 31u) >> 4;
    b.low[i] = (float)vpack_dense__low(h->position[i]) * c->descriptor.position_step;
    b.high[i] = (float)(vpack_dense__low(h->position[i]) + (int32_t)span) * c->descriptor.position_step;
  }
  vpack_dense__unit(b.cone_axis, h->cone[0], h->cone[1], h->cone[2]);
  b.cone_cutoff = (float)h->cone[3] / 127.0f;
  return b;
}
