/* SPDX-License-Identifier: MIT */
/* ==== What all checks use. A check returns NULL, or why the file is refused. ==== */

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

/* `widths` has the components of each channel that the mesh stores, and 0 for the others. */
static inline const char *vpack__check_channels(const vpack_file *f, const vpack_mesh *mesh, const uint32_t widths[VPACK_CHANNEL_COUNT]) {
  uint32_t next = 0;
  VPACK__EACH(vpack_channel, c, f->channels + mesh->channels.first, mesh->channels.count) {
    uint32_t width = c->channel < VPACK_CHANNEL_COUNT ? widths[c->channel] : 0u;
    int fits = c->components && (c->custom ? c->components <= width : c->components == width);
    VPACK__NAMED(c);
    VPACK__REQUIRE(c->channel >= next && fits, "a mesh names a channel that it does not have");
    next = c->channel + 1u;
  }
  return NULL;
}
