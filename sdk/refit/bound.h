/* SPDX-License-Identifier: MIT */
/* ---- How far a pose has drifted from a snapshot, from the two palettes alone. ----
 *
 * A skinned vertex moves by a weighted mean of what its joints would each do to it, so by no more than the largest of
 * those. One joint moves points by an affine map, whose length over a box is greatest at a corner.
 *
 * It is plain C. With GCC or Clang on x86 the same lines take four bones at a time, or eight with -mavx, and give the
 * same bits. REFIT_NO_SIMD turns that off.
 */

typedef struct { float rows[3][4]; } refit_matrix;

/* Around the bind-pose vertices that one joint moves: two boxes, each its least and greatest corner. */
typedef struct { uint32_t joint; float boxes[2][2][3]; } refit_bone;

/* Eight bones side by side. */
typedef struct { uint32_t joints[8]; float centres[2][3][8], halves[2][3][8], heads[3][8]; } refit_block;
#define REFIT_BLOCKS(bones) (((bones) + 7u) / 8u)

/* Once for each skinned mesh: fills REFIT_BLOCKS(count) blocks. `heads` is x, y and z for each joint: where it rests in
 * the mesh's space (see refit_head). Only cadence reads them, and otherwise they may be NULL. */
static inline void refit_prepare(const refit_bone *bones, uint32_t count, const float *heads, refit_block *blocks) {
  for (uint32_t at = 0; at < 8u * REFIT_BLOCKS(count); at++) {
    const refit_bone *bone = &bones[at < count ? at : count - 1u];
    refit_block *block = &blocks[at / 8u];
    block->joints[at % 8u] = bone->joint;
    for (uint32_t i = 0; i < 3; i++) {
      block->heads[i][at % 8u] = heads ? heads[3u * bone->joint + i] : 0.0f;
      for (int box = 0; box < 2; box++) {
        block->centres[box][i][at % 8u] = (bone->boxes[box][0][i] + bone->boxes[box][1][i]) / 2.0f;
        block->halves[box][i][at % 8u] = (bone->boxes[box][1][i] - bone->boxes[box][0][i]) / 2.0f;
      }
    }
  }
}

/* The point that a joint's inverse bind matrix takes to the origin. */
static inline void refit_head(const float mesh_to_joint[3][4], float head[3]) {
  for (int i = 0; i < 3; i++) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    double determinant = 0.0, sum = 0.0;
    for (int row = 0; row < 3; row++) {
      const float *b = mesh_to_joint[(row + 1) % 3], *c = mesh_to_joint[(row + 2) % 3];
      double cofactor = (double)b[j] * c[k] - (double)b[k] * c[j];
      determinant += cofactor * mesh_to_joint[row][i];
      sum -= cofactor * mesh_to_joint[row][3];
    }
    head[i] = determinant != 0.0 ? (float)(sum / determinant) : 0.0f;
  }
}

/* ---- Lanes: a float for each of REFIT__LANES bones. ---- */

#if defined(__GNUC__) && defined(__SSE2__) && !defined(REFIT_NO_SIMD)
#include <immintrin.h>
#define REFIT__INLINE static inline __attribute__((always_inline))
#ifdef __AVX__
#define REFIT__LANES 8u
#define REFIT__OP(name) _mm256_##name##_ps
#define REFIT__ROW(lane) _mm256_loadu2_m128(palette[joints[lane + 4]].rows[row], palette[joints[lane]].rows[row])
typedef __m256 refit__lanes;
#else
#define REFIT__LANES 4u
#define REFIT__OP(name) _mm_##name##_ps
#define REFIT__ROW(lane) _mm_loadu_ps(palette[joints[lane]].rows[row])
typedef __m128 refit__lanes;
#endif
typedef struct { refit__lanes x, y, z, w; } refit__four;
REFIT__INLINE refit__lanes refit__all(float value) { return REFIT__OP(set1)(value); }
REFIT__INLINE refit__lanes refit__more(refit__lanes a, refit__lanes b) { return REFIT__OP(max)(a, b); }
REFIT__INLINE refit__lanes refit__abs(refit__lanes a) { return REFIT__OP(andnot)(refit__all(-0.0f), a); }
/* One row of each lane's matrix, still as it lies in memory. */
REFIT__INLINE refit__four refit__row(const refit_matrix *palette, const uint32_t *joints, int row) {
  refit__four rows = {REFIT__ROW(0), REFIT__ROW(1), REFIT__ROW(2), REFIT__ROW(3)};
  return rows;
}
REFIT__INLINE refit__four refit__by_column(refit__four m) {
  refit__lanes a = REFIT__OP(shuffle)(m.x, m.y, 0x44), b = REFIT__OP(shuffle)(m.z, m.w, 0x44);
  refit__lanes c = REFIT__OP(shuffle)(m.x, m.y, 0xEE), d = REFIT__OP(shuffle)(m.z, m.w, 0xEE);
  refit__four columns = {REFIT__OP(shuffle)(a, b, 0x88), REFIT__OP(shuffle)(a, b, 0xDD), REFIT__OP(shuffle)(c, d, 0x88), REFIT__OP(shuffle)(c, d, 0xDD)};
  return columns;
}
#else
#define REFIT__INLINE static inline
#define REFIT__LANES 1u
typedef float refit__lanes;
typedef struct { refit__lanes x, y, z, w; } refit__four;
REFIT__INLINE float refit__all(float value) { return value; }
REFIT__INLINE float refit__more(float a, float b) { return a > b ? a : b; }
REFIT__INLINE float refit__abs(float a) { return fabsf(a); }
REFIT__INLINE refit__four refit__row(const refit_matrix *palette, const uint32_t *joints, int row) {
  const float *at = palette[*joints].rows[row];
  refit__four rows = {at[0], at[1], at[2], at[3]};
  return rows;
}
REFIT__INLINE refit__four refit__by_column(refit__four m) { return m; }
#endif

typedef struct { refit__lanes x, y, z; } refit__vector;
typedef struct { refit__vector x, y, z, origin; } refit__affine; /* columns */

REFIT__INLINE float refit__greatest(refit__lanes lanes) {
  float values[REFIT__LANES];
  memcpy(values, &lanes, sizeof values);
  for (uint32_t i = 1; i < REFIT__LANES; i++) values[0] = values[i] > values[0] ? values[i] : values[0];
  return values[0];
}

REFIT__INLINE refit__vector refit__vector_at(const float values[3][8], uint32_t lane) {
  refit__vector v;
  memcpy(&v.x, values[0] + lane, sizeof v.x);
  memcpy(&v.y, values[1] + lane, sizeof v.y);
  memcpy(&v.z, values[2] + lane, sizeof v.z);
  return v;
}

/* Of `now`, less that of `then` if there is one. */
REFIT__INLINE refit__four refit__row_change(const refit_matrix *now, const refit_matrix *then, const uint32_t *joints, int row) {
  refit__four a = refit__row(now, joints, row);
  if (then) {
    refit__four b = refit__row(then, joints, row), change = {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
    a = change;
  }
  return refit__by_column(a);
}

REFIT__INLINE refit__affine refit__change(const refit_matrix *now, const refit_matrix *then, const uint32_t *joints) {
  refit__four a = refit__row_change(now, then, joints, 0), b = refit__row_change(now, then, joints, 1), c = refit__row_change(now, then, joints, 2);
  refit__affine m = {{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}, {a.w, b.w, c.w}};
  return m;
}

REFIT__INLINE refit__lanes refit__dot(refit__vector a, refit__vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
REFIT__INLINE refit__lanes refit__size(refit__affine m) { return refit__dot(m.x, m.x) + refit__dot(m.y, m.y) + refit__dot(m.z, m.z); }

REFIT__INLINE refit__vector refit__applied(refit__affine m, refit__vector p) {
  refit__vector v = {m.origin.x + m.x.x * p.x + m.y.x * p.y + m.z.x * p.z,
                     m.origin.y + m.x.y * p.x + m.y.y * p.y + m.z.y * p.z,
                     m.origin.z + m.x.z * p.x + m.y.z * p.y + m.z.z * p.z};
  return v;
}

REFIT__INLINE refit__vector refit__turned(const refit_matrix *transform, refit__vector p) {
  const float *a = transform->rows[0], *b = transform->rows[1], *c = transform->rows[2];
  refit__vector v = {a[0] * p.x + a[1] * p.y + a[2] * p.z, b[0] * p.x + b[1] * p.y + b[2] * p.z, c[0] * p.x + c[1] * p.y + c[2] * p.z};
  return v;
}

/* Through the transform's rotation and scale. */
REFIT__INLINE refit__affine refit__mapped(const refit_matrix *t, refit__affine m) {
  refit__affine mapped = {refit__turned(t, m.x), refit__turned(t, m.y), refit__turned(t, m.z), refit__turned(t, m.origin)};
  return mapped;
}

/* ---- The measures. ---- */

/* A rotation changes no length, so one factor does for an evenly scaled instance. Returns whether it is one. */
static inline int refit__is_even(const refit_matrix *transform, float *factor) {
  const float *a = transform->rows[0], *b = transform->rows[1], *c = transform->rows[2];
#define REFIT__PRODUCT(i, j) ((double)a[i] * a[j] + (double)b[i] * b[j] + (double)c[i] * c[j])
  const double xx = REFIT__PRODUCT(0, 0), yy = REFIT__PRODUCT(1, 1), zz = REFIT__PRODUCT(2, 2);
  const double square = (xx + yy + zz) / 3.0, within = 1e-5 * square;
  const int is_even = fabs(xx - square) <= within && fabs(yy - square) <= within && fabs(zz - square) <= within &&
                      fabs(REFIT__PRODUCT(0, 1)) <= within && fabs(REFIT__PRODUCT(0, 2)) <= within && fabs(REFIT__PRODUCT(1, 2)) <= within;
#undef REFIT__PRODUCT
  *factor = is_even ? (float)sqrt(square) : 1.0f;
  return is_even;
}

REFIT__INLINE refit__lanes refit__either(refit__lanes a, refit__lanes b, refit__lanes c) {
  return refit__more(refit__abs(a + b) + c, refit__abs(a - b) - c);
}

/* The square of how far `m` moves a corner of a box. A corner moves by p +- h.x m.x +- h.y m.y +- h.z m.z. In the square
 * of that, only the mixed products depend on the signs, and opposite corners differ only in the sign of a + b + c. */
REFIT__INLINE refit__lanes refit__furthest(refit__affine m, refit__vector centre, refit__vector h) {
  refit__vector p = refit__applied(m, centre);
  refit__lanes a = refit__dot(m.x, p) * h.x, b = refit__dot(m.y, p) * h.y, c = refit__dot(m.z, p) * h.z;
  refit__lanes d = refit__dot(m.x, m.y) * h.x * h.y, e = refit__dot(m.x, m.z) * h.x * h.z, f = refit__dot(m.y, m.z) * h.y * h.z;
  refit__lanes mixed = refit__more(refit__either(a + b, c, e + f) + d, refit__either(a - b, c, e - f) - d);
  return refit__dot(p, p) + refit__dot(m.x, m.x) * h.x * h.x + refit__dot(m.y, m.y) * h.y * h.y + refit__dot(m.z, m.z) * h.z * h.z + (mixed + mixed);
}

/* No vertex that `now` skins is further than this, in the world, from where `then` has it. */
static inline float refit_bound_m(const refit_block *blocks, uint32_t bones, const refit_matrix *now, const refit_matrix *then, const refit_matrix *transform) {
  refit__lanes furthest = refit__all(0.0f);
  float factor;
  const int is_even = refit__is_even(transform, &factor);
  for (uint32_t at = 0; at < bones; at += REFIT__LANES) {
    const refit_block *block = &blocks[at / 8u];
    const uint32_t lane = at % 8u;
    refit__affine m = refit__change(now, then, block->joints + lane);
    if (!is_even) m = refit__mapped(transform, m);
    furthest = refit__more(refit__furthest(m, refit__vector_at(block->centres[0], lane), refit__vector_at(block->halves[0], lane)), furthest);
    furthest = refit__more(refit__furthest(m, refit__vector_at(block->centres[1], lane), refit__vector_at(block->halves[1], lane)), furthest);
  }
  return sqrtf(refit__greatest(furthest)) * factor * 1.0001f; /* above the true error, in spite of rounding */
}

/* Rotations an angle apart differ by sqrt(8) sin(angle / 2), and have length sqrt(3). */
static inline float refit__turn_deg(float square) {
  double sine = sqrt(3.0 / 8.0 * square);
  return (float)(2.0 * asin(sine < 1.0 ? sine : 1.0) * 57.29577951308232);
}

/* Whether any joint has moved further or turned more than this. Scaling counts as turning. */
static inline int refit_has_moved(const refit_block *blocks, uint32_t bones, const refit_matrix *now, const refit_matrix *then, const refit_matrix *transform, double move_m, double turn_deg) {
  float factor, turn = 0.0f;
  const int is_even = refit__is_even(transform, &factor);
  for (uint32_t at = 0; at < bones; at += REFIT__LANES) {
    const uint32_t *joints = blocks[at / 8u].joints + at % 8u;
    refit__affine m = refit__change(now, then, joints);
    refit__vector move = refit__applied(is_even ? m : refit__mapped(transform, m), refit__vector_at(blocks[at / 8u].heads, at % 8u));
    float square = refit__greatest(refit__size(m) / refit__more(refit__size(refit__change(then, NULL, joints)), refit__all(1e-12f)));
    if (sqrtf(refit__greatest(refit__dot(move, move))) * factor > move_m) return 1;
    if (square > turn && refit__turn_deg(turn = square) > turn_deg) return 1;
  }
  return 0;
}

/* The least and the greatest corner, in the world, around the posed boxes. */
static inline void refit_posed_box(const refit_block *blocks, uint32_t bones, const refit_matrix *palette, const refit_matrix *transform, float box[2][3]) {
  const refit__lanes none = refit__all(-HUGE_VALF);
  refit__vector below = {none, none, none}, above = below; /* how far it reaches each way */
  for (uint32_t at = 0; at < bones; at += REFIT__LANES) {
    const refit_block *block = &blocks[at / 8u];
    refit__affine m = refit__mapped(transform, refit__change(palette, NULL, block->joints + at % 8u));
    for (int half = 0; half < 2; half++) {
      refit__vector c = refit__applied(m, refit__vector_at(block->centres[half], at % 8u)), h = refit__vector_at(block->halves[half], at % 8u);
      refit__vector reach = {refit__abs(m.x.x) * h.x + refit__abs(m.y.x) * h.y + refit__abs(m.z.x) * h.z,
                             refit__abs(m.x.y) * h.x + refit__abs(m.y.y) * h.y + refit__abs(m.z.y) * h.z,
                             refit__abs(m.x.z) * h.x + refit__abs(m.y.z) * h.y + refit__abs(m.z.z) * h.z};
      refit__vector low = {refit__more(reach.x - c.x, below.x), refit__more(reach.y - c.y, below.y), refit__more(reach.z - c.z, below.z)};
      refit__vector high = {refit__more(reach.x + c.x, above.x), refit__more(reach.y + c.y, above.y), refit__more(reach.z + c.z, above.z)};
      below = low;
      above = high;
    }
  }
  {
    const refit__lanes reaches[2][3] = {{below.x, below.y, below.z}, {above.x, above.y, above.z}};
    for (int i = 0; i < 3; i++) {
      box[0][i] = transform->rows[i][3] - refit__greatest(reaches[0][i]);
      box[1][i] = transform->rows[i][3] + refit__greatest(reaches[1][i]);
    }
  }
}

/* A palette carried on by `lead` frames, at the speed of the last one. */
static inline void refit_ahead(const refit_matrix *now, const refit_matrix *before, uint32_t joints, float lead, refit_matrix *out) {
  for (uint32_t joint = 0; joint < joints; joint++)
    for (int row = 0; row < 3; row++) {
      float ahead[4];
      for (int i = 0; i < 4; i++) ahead[i] = now[joint].rows[row][i] + (now[joint].rows[row][i] - before[joint].rows[row][i]) * lead;
      memcpy(out[joint].rows[row], ahead, sizeof ahead);
    }
}
