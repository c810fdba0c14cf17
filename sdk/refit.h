/* SPDX-License-Identifier: MIT
 *
 * Decides, frame by frame, which skinned meshes have their BLAS refitted, and to which pose. C99 or C++. It allocates
 * nothing. A *group* is one skinned mesh in one place. Matrices are three rows, for column vectors.
 *
 *   refit_options options = refit_defaults();
 *   static refit_group groups[N];                  // zeroed; then fill in each one's "once" fields
 *   static uint64_t scratch[REFIT_SCRATCH(N)];
 *   for (uint32_t frame = 0;; frame++) {
 *     // fill in each group's "every frame" fields
 *     refit_schedule(&options, &view, frame, groups, N, scratch);
 *     // where refit_is_refit(groups[i].outcome): refit its BLAS to the mesh as groups[i].snapshot poses it
 *   }
 *
 * It decides exactly as `vertpack simulate` does, unless the compiler fuses or reorders arithmetic
 * (-ffp-contract=off forbids the first). The limits hold either way.
 */
#ifndef REFIT_H
#define REFIT_H

#include "refit_bound.h"

enum { REFIT_EVERY_FRAME, REFIT_CADENCE, REFIT_BOUNDED, REFIT_BUDGET };

/* What happened to a group in a frame. From REFIT_FIRST_FRAME on it is a refit, and up to REFIT_CAMERA_CUT a forced one. */
enum {
  REFIT_HIDDEN, REFIT_SKIPPED_BY_CADENCE, REFIT_SKIPPED_BY_POSE,
  REFIT_FIRST_FRAME, REFIT_APPEARED, REFIT_GEOMETRY_CHANGED, REFIT_TELEPORTED, REFIT_CAMERA_CUT,
  REFIT_STALENESS_CAP, REFIT_DUE, REFIT_OVER_LIMIT, REFIT_LARGEST_BOUND, REFIT_EARLY
};

/* Of a group in this frame. Reshaped: its morph weights have changed. Own: it is part of the player's own avatar. */
enum { REFIT_IS_HIDDEN = 1, REFIT_IS_RESHAPED = 2, REFIT_IS_TELEPORTED = 4, REFIT_IS_OWN = 8 };

#define REFIT_LONGEST_PERIOD 241u /* so max_staleness counts up to 240 */
#define REFIT_SCRATCH(groups) (2u * (groups) + REFIT_LONGEST_PERIOD * (REFIT_LONGEST_PERIOD + 1u) / 2u)

/* As the flags of `vertpack simulate`. They may change from frame to frame. */
typedef struct {
  double near_m, far_m, large_share, pose_move_m, pose_turn_deg; /* of cadence */
  double max_error_px;                                           /* of bounded */
  double budget;
  uint32_t policy, lead, max_staleness, mid_period, far_period;
} refit_options;

typedef struct {
  float eye[3], up[3];     /* the camera's position in metres, and its own unit up vector */
  float planes[5][4];      /* left, right, bottom, top and near, with unit normals that point inwards. Cadence only */
  float sun[3];            /* the unit direction in which light travels. Cadence only */
  float focal_px;          /* pixels that a metre covers: at a distance of one metre, or at any if orthographic */
  float height_px, near_m; /* of the picture; of the near clipping plane */
  uint32_t orthographic;
  uint32_t up_axis;        /* of the world: 1 for Y, 2 for Z */
  uint32_t cut;            /* another camera has taken over, or the camera has jumped */
} refit_view;

typedef struct {
  /* Once. */
  const refit_block *blocks; /* from refit_prepare. Copies of a character share them */
  refit_matrix *snapshot;    /* room for joint_count matrices, which refit_schedule writes at each refit */
  uint32_t bone_count, joint_count, triangles;
  uint32_t avatar;           /* the index of its character's first group: its own, if it is alone */
  uint32_t pinned_period;    /* or 0. Cadence only */

  /* Every frame. */
  uint32_t flags;               /* REFIT_IS_... Nothing else is read of a hidden group */
  const refit_matrix *palette;  /* joint_count skinning matrices, in the mesh's space */
  const refit_matrix *previous; /* the palette of the frame before. Read only with a lead, and not at a forced refit */
  refit_matrix transform;       /* the mesh's space to the world, in metres */
  float box[2][3];              /* least and greatest corner in the world: your culling box, or refit_fit_box's */

  /* Results. */
  uint32_t outcome, staleness;
  float lead;     /* frames by which the snapshot ran ahead. At 0 it was the palette, and needs no skinning of its own */
  float bound_px; /* no vertex is further than this from where the snapshot has it. Cadence leaves it at 0 */

  /* The scheduler's own. */
  uint32_t period, phase;
  float pixels_per_metre, avatar_box[2][3];
} refit_group;

static inline refit_options refit_defaults(void) {
  refit_options options = {20.0, 40.0, 0.1, 0.005, 0.5, 1.0, 0.4, REFIT_CADENCE, 0u, 3u, 2u, 4u};
  return options;
}

static inline int refit_is_refit(uint32_t outcome) { return outcome >= REFIT_FIRST_FRAME; }

/* Sets `box` from `palette` and `transform`, as `vertpack simulate` does. */
static inline void refit_fit_box(refit_group *g) { refit_posed_box(g->blocks, g->bone_count, g->palette, &g->transform, g->box); }

/* ---- Shared by the policies. While they run, `staleness` is the snapshot's age: 0 if hidden or forced. ---- */

#define REFIT__SLACK 1e-3 /* triangles: a share of a sum is seldom exact */

/* A list of groups. An item is a group's index, with a key to sort by in its upper half. */
typedef struct { uint64_t *items, *spare; uint32_t count; } refit__list;

static inline double refit__min(double a, double b) { return a < b ? a : b; }
static inline double refit__max(double a, double b) { return a > b ? a : b; }
static inline int64_t refit__whole(double triangles) { return (int64_t)floor(triangles + REFIT__SLACK); }
static inline uint64_t refit__item(uint32_t key, uint64_t item) { return (uint64_t)key << 32 | (uint32_t)item; }

/* Floats that are not negative have the order of their bits. */
static inline uint32_t refit__key(float value) {
  uint32_t bits;
  memcpy(&bits, &value, 4);
  return bits;
}

/* By the lowest `bytes` of the keys, ascending. Equals keep their order. */
static inline void refit__sort(refit__list *list, uint32_t bytes) {
  for (uint32_t shift = 32; shift < 32 + 8 * bytes; shift += 8) {
    uint64_t *from = list->items, *to = list->spare;
    uint32_t starts[257] = {0}, count = list->count;
    for (uint32_t i = 0; i < count; i++) starts[(from[i] >> shift & 255u) + 1u]++;
    for (uint32_t digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
    for (uint32_t i = 0; i < count; i++) to[starts[from[i] >> shift & 255u]++] = from[i];
    list->items = to;
    list->spare = from;
  }
}

/* Refits the group if it fits into the room that is left. */
static inline void refit__offer(refit_group *g, uint32_t outcome, int64_t *room) {
  if (g->triangles > *room) return;
  g->outcome = outcome;
  *room -= g->triangles;
}

static inline double refit__distance_m(const refit_view *view, const float *low, const float *high) {
  double square = 0.0;
  for (int i = 0; i < 3; i++) {
    double gap = refit__min(refit__max(view->eye[i], low[i]), high[i]) - view->eye[i];
    square += gap * gap;
  }
  return sqrt(square);
}

static inline double refit__pixels_per_metre(const refit_view *view, double distance_m) {
  return view->orthographic ? view->focal_px : view->focal_px / refit__max(distance_m, view->near_m);
}

static inline float refit__bound_px(const refit_group *g, const refit_matrix *then) {
  return refit_bound_m(g->blocks, g->bone_count, g->palette, then, &g->transform) * g->pixels_per_metre;
}

/* ---- Cadence: less often the less important an avatar is. ---- */

/* How far inside a plane a point lies. */
static inline double refit__height(const float plane[4], const double point[3]) {
  return point[0] * plane[0] + point[1] * plane[1] + point[2] * plane[2] + plane[3];
}

/* Of the screen's height; -1 off screen. */
static inline double refit__screen_share(const refit_view *view, const double centre[3], const double half[3], double distance_m) {
  double height = 0.0;
  for (int k = 0; k < 5; k++) {
    const float *plane = view->planes[k];
    double reach = half[0] * fabsf(plane[0]) + half[1] * fabsf(plane[1]) + half[2] * fabsf(plane[2]);
    if (refit__height(plane, centre) + reach < 0.0) return -1.0;
  }
  for (int i = 0; i < 3; i++) height += half[i] * fabsf(view->up[i]);
  return 2.0 * height / view->height_px * refit__pixels_per_metre(view, distance_m);
}

/* To the nearest part of the shadow that is in view. The shadow is a thick line on level ground: at the avatar's feet,
 * or at the viewer's if those are lower. */
static inline double refit__shadow_distance_m(const refit_view *view, const double centre[3], const double half[3]) {
  const uint32_t z = view->up_axis, x = (z + 1u) % 3u, y = (z + 2u) % 3u;
  const double low = centre[z] - half[z], high = centre[z] + half[z], ground = refit__min(low, view->eye[z] - 1.7);
  const double radius = refit__max(half[x], half[y]);
  double feet[3], head[3], to[3], enters = 0.0, leaves = 1.0, along = 0.0, square = 0.0;
  if (!(view->sun[z] < -1e-6)) return HUGE_VAL;
  for (uint32_t i = 0; i < 3; i++) {
    double per_metre = (double)view->sun[i] / -view->sun[z];
    feet[i] = (i == z ? low : centre[i]) + per_metre * (low - ground);
    head[i] = (i == z ? high : centre[i]) + per_metre * (high - ground);
    along += (view->eye[i] - feet[i]) * (head[i] - feet[i]);
    square += (head[i] - feet[i]) * (head[i] - feet[i]);
  }
  for (int k = 0; k < 5; k++) {
    double a = refit__height(view->planes[k], feet) + radius, b = refit__height(view->planes[k], head) + radius;
    if (a < 0.0 && b < 0.0) return HUGE_VAL;
    if (a < 0.0) enters = refit__max(enters, a / (a - b));
    if (b < 0.0) leaves = refit__min(leaves, a / (a - b));
  }
  if (enters > leaves) return HUGE_VAL;
  along = refit__min(refit__max(along / refit__max(square, 1e-12), enters), leaves);
  for (int i = 0; i < 3; i++) to[i] = feet[i] + along * (head[i] - feet[i]) - view->eye[i];
  along = refit__max(sqrt(to[x] * to[x] + to[y] * to[y]) - radius, 0.0);
  return sqrt(along * along + to[z] * to[z]);
}

/* The first rule that holds. `low` and `high` are the corners of the whole avatar's box. */
static inline uint32_t refit__period(const refit_options *o, const refit_view *view, const refit_group *g, const float *low, const float *high) {
  double centre[3], half[3], distance_m = refit__distance_m(view, low, high);
  if (g->flags & REFIT_IS_OWN) return 1u;
  if (g->pinned_period) return g->pinned_period;
  if (distance_m <= o->near_m) return 1u;
  for (int i = 0; i < 3; i++) {
    centre[i] = ((double)low[i] + high[i]) / 2.0;
    half[i] = ((double)high[i] - low[i]) / 2.0;
  }
  if (refit__screen_share(view, centre, half, distance_m) >= o->large_share) return 1u;
  if (refit__shadow_distance_m(view, centre, half) <= o->near_m) return 1u;
  return distance_m <= o->far_m ? o->mid_period : o->far_period;
}

static inline void refit__join_avatars(refit_group *groups, uint32_t count) {
  for (refit_group *g = groups; g != groups + count; g++) {
    refit_group *first = &groups[g->avatar];
    for (int i = 0; i < 3; i++) {
      g->avatar_box[0][i] = HUGE_VALF;
      g->avatar_box[1][i] = -HUGE_VALF;
      if (g->outcome == REFIT_HIDDEN) continue;
      if (g->box[0][i] < first->avatar_box[0][i]) first->avatar_box[0][i] = g->box[0][i];
      if (g->box[1][i] > first->avatar_box[1][i]) first->avatar_box[1][i] = g->box[1][i];
    }
  }
}

/* The triangles that are due in each phase of each period that is in use. */
typedef struct { uint64_t *by_phase[REFIT_LONGEST_PERIOD + 1u]; uint32_t periods[REFIT_LONGEST_PERIOD], count; } refit__loads;

/* What the frames of one phase carry on average. Two periods meet in phases that agree modulo their common divisor. */
static inline double refit__load(const refit__loads *loads, uint32_t period, uint32_t phase) {
  double load = 0.0;
  for (uint32_t i = 0; i < loads->count; i++) {
    uint32_t other = loads->periods[i], common = other;
    uint64_t sum = 0;
    for (uint32_t rest = period % other; rest;) {
      uint32_t next = common % rest;
      common = rest;
      rest = next;
    }
    for (uint32_t at = phase % common; at < other; at += common) sum += loads->by_phase[other][at];
    load += (double)sum / (other / common);
  }
  return load;
}

/* Those in `choosing` take, largest first, the phase with the least load among those that meet the cap. */
static inline void refit__stagger(const refit_options *o, uint32_t frame, refit_group *groups, uint32_t count, refit__list choosing, uint64_t *room) {
  refit__loads loads;
  uint8_t used[REFIT_LONGEST_PERIOD + 1u] = {0};
  for (uint32_t i = 0; i < count; i++) used[groups[i].period] = 1;
  loads.count = 0;
  for (uint32_t period = 2; period <= REFIT_LONGEST_PERIOD; period++) {
    if (!used[period]) continue;
    loads.periods[loads.count++] = period;
    loads.by_phase[period] = (uint64_t *)memset(room, 0, period * sizeof *room);
    room += period;
  }
  for (refit_group *g = groups; g != groups + count; g++)
    if (g->period > 1u && g->phase < g->period) loads.by_phase[g->period][g->phase] += g->triangles;

  refit__sort(&choosing, 1); /* by period */
  for (uint32_t i = 0; i < choosing.count; i++) choosing.items[i] = refit__item(~groups[(uint32_t)choosing.items[i]].triangles, choosing.items[i]);
  refit__sort(&choosing, 4);
  for (uint32_t i = 0; i < choosing.count; i++) {
    refit_group *g = &groups[(uint32_t)choosing.items[i]];
    uint32_t soonest = g->staleness == 0u, nearest = 0;
    double least = HUGE_VAL;
    for (uint32_t wait = soonest; wait < soonest + g->period && g->staleness + wait <= o->max_staleness + 1u; wait++) {
      uint32_t phase = (frame + wait) % g->period, age = g->staleness + wait;
      uint32_t off = age > g->period ? age - g->period : g->period - age; /* on a tie, a period after the last refit */
      double load = refit__load(&loads, g->period, phase);
      if (load > least || (load == least && off >= nearest)) continue;
      least = load;
      nearest = off;
      g->phase = phase;
    }
    loads.by_phase[g->period][g->phase] += g->triangles;
  }
}

static inline void refit__cadence(const refit_options *o, const refit_view *view, uint32_t frame, refit_group *groups, uint32_t count, uint64_t *scratch) {
  refit__list choosing = {scratch, scratch + count, 0};
  refit__join_avatars(groups, count);
  for (uint32_t i = 0; i < count; i++) {
    refit_group *g = &groups[i], *first = &groups[g->avatar];
    uint32_t period = g->outcome == REFIT_HIDDEN ? 0u : refit__period(o, view, g, first->avatar_box[0], first->avatar_box[1]);
    if (period > o->max_staleness) period = o->max_staleness + 1u;
    if (period <= 1u) g->phase = 0;
    else if (period != g->period || g->staleness == 0u) {
      g->phase = period; /* none yet */
      choosing.items[choosing.count++] = refit__item(period, i);
    }
    g->period = period;
  }
  if (choosing.count) refit__stagger(o, frame, groups, count, choosing, scratch + 2u * count);

  for (refit_group *g = groups; g != groups + count; g++) {
    const refit_group *first = &groups[g->avatar];
    double scale;
    if (g->staleness == 0u) continue;
    if (g->period > 1u && frame % g->period != g->phase) { /* it can be over the cap only if that has just been lowered */
      g->outcome = g->staleness > o->max_staleness ? REFIT_STALENESS_CAP : REFIT_SKIPPED_BY_CADENCE;
      continue;
    }
    scale = refit__distance_m(view, first->avatar_box[0], first->avatar_box[1]) / 10.0;
    if (refit_has_moved(g->blocks, g->bone_count, g->palette, g->snapshot, &g->transform, o->pose_move_m * scale, o->pose_turn_deg * scale))
      g->outcome = REFIT_DUE;
    else if (g->staleness > o->max_staleness || g->staleness + g->period > o->max_staleness + 1u) g->outcome = REFIT_STALENESS_CAP;
  }
}

/* ---- Bounded: whatever would pass the pixel limit, and then what keeps the load flat. ---- */

/* If its bound goes on growing as it has. With a lead it first falls, and says little until it is back where it began. */
static inline uint32_t refit__expected_period(const refit_options *o, const refit_group *g) {
  double age = g->staleness, lead = g->lead, lasts = HUGE_VAL;
  if (age < 2.0 * lead) lasts = 2.0 * lead;
  else if (g->bound_px > 0.0f) lasts = o->max_error_px * (age - lead) / refit__max(g->bound_px, 1e-12) + lead;
  return (uint32_t)refit__min(lasts, o->max_staleness) + 1u;
}

static inline void refit__bounded(const refit_options *o, refit_group *groups, uint32_t count, uint64_t *scratch) {
  refit__list waiting = {scratch, scratch + count, 0};
  double usual = 0.0; /* the triangles of an average frame */
  int64_t room = 0;
  for (uint32_t i = 0; i < count; i++) {
    refit_group *g = &groups[i];
    if (g->outcome == REFIT_HIDDEN) continue;
    usual += (double)g->triangles / refit__expected_period(o, g);
    if (g->bound_px > o->max_error_px) g->outcome = REFIT_OVER_LIMIT;
    else if (g->staleness > o->max_staleness) g->outcome = REFIT_STALENESS_CAP;
    if (refit_is_refit(g->outcome)) room -= g->triangles;
    else waiting.items[waiting.count++] = refit__item(refit__key(g->bound_px), i);
  }
  room += refit__whole(usual);
  if (room <= 0) return;

  /* Those furthest through their period go first, and among equals the stillest. 16 bits tell all such fractions apart. */
  refit__sort(&waiting, 4);
  for (uint32_t i = 0; i < waiting.count; i++) {
    const refit_group *g = &groups[(uint32_t)waiting.items[i]];
    waiting.items[i] = refit__item(~((g->staleness << 16) / refit__expected_period(o, g)), waiting.items[i]);
  }
  refit__sort(&waiting, 3);
  for (uint32_t i = 0; i < waiting.count; i++) refit__offer(&groups[(uint32_t)waiting.items[i]], REFIT_EARLY, &room);
}

/* ---- Budget: a fixed share of the triangles, spent on the largest bounds. ---- */

/* Left alone, the groups with small bounds would reach the cap together and break the budget, so the oldest go early.
 * `oldest` has, as its keys, the frames that each has left. */
static inline void refit__drain(refit_group *groups, refit__list oldest, double allowance, int64_t *room) {
  double queued = 0.0, excess = 0.0;
  for (uint32_t i = 0; i < oldest.count; i++) {
    queued += groups[(uint32_t)oldest.items[i]].triangles;
    excess = refit__max(excess, queued - allowance * (double)(oldest.items[i] >> 32));
  }
  queued = 0.0;
  for (uint32_t i = 0; i < oldest.count && queued < excess - REFIT__SLACK; i++) {
    refit_group *g = &groups[(uint32_t)oldest.items[i]];
    refit__offer(g, REFIT_EARLY, room);
    queued += g->triangles;
  }
}

static inline void refit__budget(const refit_options *o, refit_group *groups, uint32_t count, uint64_t *scratch) {
  refit__list waiting = {scratch, scratch + count, 0};
  int64_t total = 0, spent = 0, room;
  double allowance;
  for (uint32_t i = 0; i < count; i++) {
    refit_group *g = &groups[i];
    if (g->outcome == REFIT_HIDDEN) continue;
    total += g->triangles;
    if (g->staleness > o->max_staleness) g->outcome = REFIT_STALENESS_CAP;
    if (refit_is_refit(g->outcome)) spent += g->triangles;
    else waiting.items[waiting.count++] = refit__item(~refit__key(g->bound_px), i);
  }
  refit__sort(&waiting, 4);
  for (uint32_t i = 0; i < waiting.count; i++)
    waiting.items[i] = refit__item(o->max_staleness + 1u - groups[(uint32_t)waiting.items[i]].staleness, waiting.items[i]);
  refit__sort(&waiting, 1); /* one pass, which leaves the order of bounds in `spare` */

  allowance = refit__max(o->budget, 1.0 / (o->max_staleness + 1u)) * (double)total;
  room = refit__whole(allowance) - spent;
  refit__drain(groups, waiting, allowance, &room);
  room += refit__whole(o->budget * (double)total) - refit__whole(allowance);
  for (uint32_t i = 0; i < waiting.count; i++) {
    refit_group *g = &groups[(uint32_t)waiting.spare[i]];
    if (g->outcome == REFIT_EARLY || g->bound_px == 0.0f) continue;
    g->outcome = REFIT_SKIPPED_BY_CADENCE;
    /* A snapshot that the pose has yet to reach gets better by being left alone. */
    if ((float)g->staleness > g->lead) refit__offer(g, REFIT_LARGEST_BOUND, &room);
  }
}

/* ---- A frame. ---- */

/* Hidden, a forced refit, or else skipped until a policy says otherwise. */
static inline uint32_t refit__forced(const refit_view *view, uint32_t frame, const refit_group *g) {
  if (g->flags & REFIT_IS_HIDDEN) return REFIT_HIDDEN;
  if (g->outcome == REFIT_HIDDEN) return frame ? REFIT_APPEARED : REFIT_FIRST_FRAME;
  if (g->flags & REFIT_IS_RESHAPED) return REFIT_GEOMETRY_CHANGED;
  if (g->flags & REFIT_IS_TELEPORTED) return REFIT_TELEPORTED;
  return view->cut ? REFIT_CAMERA_CUT : REFIT_SKIPPED_BY_POSE;
}

/* To the middle of the frames in which the snapshot will be seen. Under half a frame would not make it last longer. */
static inline float refit__wanted_lead(const refit_options *o, const refit_group *g) {
  double step_px, lead = o->max_staleness / 2.0;
  if (!o->lead || o->policy == REFIT_EVERY_FRAME || g->staleness == 0u) return 0.0f;
  if (o->policy == REFIT_CADENCE) lead = (g->period - 1.0) / 2.0;
  if (o->policy == REFIT_BUDGET) lead = (g->staleness - 1.0) / 2.0; /* it expects the last period again */
  if (lead < 0.5 || !((step_px = refit__bound_px(g, g->previous)) > 0.0)) return 0.0f;
  if (o->policy == REFIT_BOUNDED) lead = refit__min(0.98 * o->max_error_px / refit__max(step_px, 1e-12), lead);
  return lead < 0.5 ? 0.0f : (float)lead;
}

static inline void refit__take_snapshot(const refit_options *o, refit_group *g) {
  g->lead = refit__wanted_lead(o, g);
  g->staleness = 0;
  if (g->lead > 0.0f) {
    refit_ahead(g->palette, g->previous, g->joint_count, g->lead, g->snapshot);
    g->bound_px = o->policy == REFIT_CADENCE ? 0.0f : refit__bound_px(g, g->snapshot);
    if (o->policy != REFIT_BOUNDED || g->bound_px <= o->max_error_px) return;
  }
  g->lead = g->bound_px = 0.0f;
  memcpy(g->snapshot, g->palette, g->joint_count * sizeof *g->snapshot);
}

/* Once a frame; `frame` counts up by one. `scratch` has REFIT_SCRATCH(count) words, and keeps nothing between calls. */
static inline void refit_schedule(const refit_options *options, const refit_view *view, uint32_t frame, refit_group *groups, uint32_t count, uint64_t *scratch) {
  refit_options o = *options;
  const int needs_bounds = o.policy == REFIT_BOUNDED || o.policy == REFIT_BUDGET;
  if (o.max_staleness >= REFIT_LONGEST_PERIOD) o.max_staleness = REFIT_LONGEST_PERIOD - 1u;
  for (refit_group *g = groups; g != groups + count; g++) {
    g->outcome = refit__forced(view, frame, g);
    g->bound_px = 0.0f;
    if (o.policy != REFIT_CADENCE) g->period = 0;
    if (g->outcome != REFIT_SKIPPED_BY_POSE) {
      g->staleness = 0;
      g->lead = 0.0f;
      continue;
    }
    g->staleness = (g->staleness < o.max_staleness ? g->staleness : o.max_staleness) + 1u;
    g->pixels_per_metre = (float)refit__pixels_per_metre(view, refit__distance_m(view, g->box[0], g->box[1]));
    if (needs_bounds) g->bound_px = refit__bound_px(g, g->snapshot);
    if (o.policy == REFIT_EVERY_FRAME) g->outcome = REFIT_DUE;
  }
  if (o.policy == REFIT_CADENCE) refit__cadence(&o, view, frame, groups, count, scratch);
  if (o.policy == REFIT_BOUNDED) refit__bounded(&o, groups, count, scratch);
  if (o.policy == REFIT_BUDGET) refit__budget(&o, groups, count, scratch);
  for (refit_group *g = groups; g != groups + count; g++)
    if (refit_is_refit(g->outcome)) refit__take_snapshot(&o, g);
}

#endif
