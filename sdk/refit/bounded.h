/* SPDX-License-Identifier: MIT */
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
