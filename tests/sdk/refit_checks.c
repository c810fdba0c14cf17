/* What no trace shows of refit.h. Prints a line for each case. */
#include <stdio.h>

#include "refit.h"

enum { GROUPS = 3 };
static const refit_matrix IDENTITY = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
static refit_group groups[GROUPS];
static refit_matrix snapshots[GROUPS], palette, previous;
static refit_block block;
static uint64_t scratch[REFIT_SCRATCH(GROUPS)];

/* Cubes of a metre, 25 m ahead of the camera, which looks along X. */
static refit_view start(uint32_t up_axis) {
  const refit_bone bone = {0, {{{-0.5f, -0.5f, -0.5f}, {0, 0.5f, 0.5f}}, {{0, -0.5f, -0.5f}, {0.5f, 0.5f, 0.5f}}}};
  refit_view view;
  refit_prepare(&bone, 1, NULL, &block);
  memset(groups, 0, sizeof groups);
  for (uint32_t i = 0; i < GROUPS; i++) {
    groups[i].blocks = &block;
    groups[i].snapshot = &snapshots[i];
    groups[i].bone_count = groups[i].joint_count = groups[i].triangles = 1;
    groups[i].avatar = i;
    groups[i].palette = &palette;
    groups[i].previous = &previous;
    groups[i].transform = palette = IDENTITY;
    groups[i].transform.rows[0][3] = 25;
  }
  memset(&view, 0, sizeof view);
  for (int i = 0; i < 5; i++) view.planes[i][0] = 1;
  view.up[up_axis] = 1;
  view.focal_px = view.height_px = 1000;
  view.up_axis = up_axis;
  return view;
}

static void step(const refit_options *options, const refit_view *view, uint32_t frame) {
  previous = palette;
  palette.rows[0][3] += 0.02f;
  for (int i = 0; i < GROUPS; i++) refit_fit_box(&groups[i]);
  refit_schedule(options, view, frame, groups, GROUPS, scratch);
}

static void shadow_towards_the_camera(uint32_t up_axis, float slope) {
  const refit_options options = refit_defaults();
  refit_view view = start(up_axis);
  view.sun[0] = -slope / sqrtf(1 + slope * slope);
  view.sun[up_axis] = -1 / sqrtf(1 + slope * slope);
  step(&options, &view, 0);
  printf("up %u, slope %g: period %u\n", up_axis, slope, groups[0].period);
}

static void options_that_change_every_frame(void) {
  refit_options options = refit_defaults();
  const refit_view view = start(2);
  uint32_t over = 0, stale = 0, random = 1;
  for (uint32_t frame = 0xFFFFF000u; frame != 0x1000u; frame++) {
    random = random * 1664525u + 1013904223u;
    if (frame % 3u == 0) options.policy = random >> 30;
    options.max_staleness = (random >> 20 & 7u) * (random >> 16 & 15u ? 1u : 1000u);
    options.mid_period = options.far_period = (random >> 10 & 7u) * (random >> 6 & 15u ? 1u : 1000u);
    options.lead = random >> 27 & 1u;
    step(&options, &view, frame);
    for (const refit_group *g = groups; g != groups + GROUPS; g++) {
      float error_px = fabsf(g->snapshot->rows[0][3] - palette.rows[0][3]) * 1000 / g->box[0][0];
      stale += g->staleness > 0;
      over += g->staleness > options.max_staleness || (options.policy == REFIT_BOUNDED && error_px > 1);
    }
  }
  printf("changing options: %s, %u over a limit\n", stale ? "some stale" : "none stale", over);
}

int main(void) {
  const float mesh_to_joint[3][4] = {{0, 2, 0, -4}, {-1, 0, 1, -2}, {0, 0, 3, -9}};
  const refit_options o = refit_defaults();
  float head[3];
  refit_head(mesh_to_joint, head);
  printf("head: %g %g %g\n", head[0], head[1], head[2]);
  printf("%g %g %g %g %g %g %g %u %u %u %u %u\n", o.near_m, o.far_m, o.large_share, o.pose_move_m, o.pose_turn_deg,
         o.max_error_px, o.budget, o.policy, o.lead, o.max_staleness, o.mid_period, o.far_period);
  for (uint32_t up_axis = 1; up_axis <= 2; up_axis++) {
    shadow_towards_the_camera(up_axis, 1);
    shadow_towards_the_camera(up_axis, 5);
  }
  options_that_change_every_frame();
  return 0;
}
