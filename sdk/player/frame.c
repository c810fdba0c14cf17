/* SPDX-License-Identifier: MIT
 * One frame, pass by pass. This is the place to start reading. */
#include "player.h"

#include <stdlib.h>

Work play_frame(const Scene *scene, const View *view, const Target *target, const Shadows *shadows, Style style) {
  const Group *groups = scene->groups, *end = groups + scene->group_count;
  const Structure **due = allocate(scene->group_count, sizeof *due);
  Work work = {0};
  gpu_upload(target->view, view, sizeof *view);
  gpu_upload(target->instances, scene->instances, target->instances.size);
  gpu_upload(target->meshlets_drawn, &work.meshlets, sizeof work.meshlets);
  upload_top_instances(shadows, scene);
  gpu_lap(NULL);

  /* Raster always draws the current pose. */
  for (const Group *group = groups; group < end; group++)
    if (group->visible) decode_vertices(group->mesh, scene->preskin, group->palette, group->posed);
  gpu_lap(work.ms + PRESKIN_PASS);
  draw(scene, target, style);
  gpu_lap(work.ms + DRAW_PASS);

  /* Rays see each group's snapshot, which changes only when the scheduler says that it is due. */
  for (const Group *group = groups; group < end; group++) {
    if (!group->due) continue;
    decode_vertices(group->mesh, POSITIONS, group->snapshot_palette, group->snapshot);
    due[work.refits++] = &group->structure;
    work.refitted_triangles += group->mesh->triangle_count;
  }
  gpu_lap(work.ms + SNAPSHOT_PASS);
  refit_all(due, work.refits);
  gpu_lap(work.ms + REFIT_PASS);
  build_top(&shadows->top);
  gpu_lap(work.ms + TLAS_PASS);

  copy_surfaces(target);
  gpu_lap(NULL);
  trace_shadows(shadows, target);
  gpu_lap(work.ms + SHADOW_PASS);
  gpu_submit();
  gpu_download(&work.meshlets, target->meshlets_drawn);
  free(due);
  return work;
}
