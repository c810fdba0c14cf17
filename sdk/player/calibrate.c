/* SPDX-License-Identifier: MIT
 * Plays crowds of made-up meshes, and writes the hardware file from which VertPack estimates. They go through whole
 * frames, since a refit takes another time amid other work than it does alone. */
#include "player.h"

#include <errno.h>
#include <stdlib.h>

#ifndef MOST_TRIANGLES
#define MOST_TRIANGLES (1u << 21) /* in one crowd */
#endif

enum { TERMS = 4, MOST_SAMPLES = 32, SMALL_TRIANGLES = 256 }; /* doublings are counted from this size on */

static const uint32_t SIDES[] = {11, 22, 45, 90, 180}; /* a mesh has twice the square of this in triangles */
static const uint32_t CROWDS[] = {8, 32, 128, 512};

/* A value, to be explained as a weighted sum of terms. */
typedef struct { double terms[TERMS], value; } Sample;
typedef struct { Sample samples[MOST_SAMPLES]; uint32_t count; } Series;

static const char *const BLAS_KEYS[TERMS] = {"fixed", "per-triangle"};
static const char *const REFIT_KEYS[TERMS] = {"fixed", "per-group", "per-triangle", "per-doubling"};

/* A tree is refitted level after level, so a call takes longer each time its largest group doubles. */
static Sample refit_sample(double groups, double triangles, double ms) {
  return (Sample){{1, groups, groups * triangles, fmax(log2(triangles / SMALL_TRIANGLES), 0)}, ms};
}

/* The weights, none negative, with the least squared relative error: by improving one weight at a time. */
static void fit(const Series *series, double weights[TERMS]) {
  memset(weights, 0, TERMS * sizeof *weights);
  for (int step = 0; step < 30000; step++) {
    double gain = 0, norm = 0;
    for (const Sample *s = series->samples; s < series->samples + series->count; s++) {
      double missing = s->value, term = s->terms[step % TERMS] / s->value;
      for (int i = 0; i < TERMS; i++) missing -= weights[i] * s->terms[i];
      gain += term * missing / s->value;
      norm += term * term;
    }
    if (norm > 0) weights[step % TERMS] = fmax(weights[step % TERMS] + gain / norm, 0);
  }
}

/* A bent, lumpy tube of `side` by `side` squares. It tapers, because the triangles of a character differ in size as
 * a thigh's do from a finger's, and that makes its tree deeper. */
static Mesh *new_tube(Scene *scene, uint32_t side, bool skinned) {
  Mesh *mesh = allocate(1, sizeof *mesh);
  *mesh = (Mesh){allocate(1, sizeof(Piece)), 1, side * (side + 1), 2 * side * side, skinned, .box = {{0}, {1, 1, 1}}};
  float (*vertices)[12] = allocate(mesh->vertex_count, sizeof *vertices);
  uint32_t (*squares)[6] = allocate(side * side, sizeof *squares);
  for (uint32_t i = 0; i < mesh->vertex_count; i++) {
    float along = (float)(i / side) / (float)side, around = 6.2831853f * (float)(i % side) / (float)side;
    float z = powf(0.1f, along), radius = z * (0.15f + 0.04f * sinf(11 * along) * sinf(3 * around));
    float x = cosf(around), y = sinf(around);
    memcpy(vertices[i], (float[12]){0.3f + radius * x + 0.2f * sinf(3 * z), 0.5f + radius * y, z, 0, x, y},
           sizeof *vertices);
  }
  for (uint32_t i = 0; i < side * side; i++) {
    uint32_t next = i - i % side + (i + 1) % side;
    memcpy(squares[i], (uint32_t[]){i, next + side, next, i, i + side, next + side}, sizeof *squares);
  }
  *mesh->pieces = unpacked_piece(gpu_buffer_of(&scene->arena, vertices, mesh->vertex_count * sizeof *vertices),
                                 gpu_buffer_of(&scene->arena, squares, side * side * sizeof *squares));
  scene_prepare(scene, mesh);
  free(vertices);
  free(squares);
  return mesh;
}

/* As many as the largest crowd that is not too large, in rows of 32. */
static void add_crowd(Scene *scene, const Mesh *mesh) {
  static const vpack_material grey = {.color = {0.5f, 0.5f, 0.5f}}, *materials[] = {&grey};
  uint32_t count = MIN(CROWDS[COUNT(CROWDS) - 1], MOST_TRIANGLES / mesh->triangle_count);
  refit_matrix *places = allocate(count, sizeof *places);
  for (uint32_t i = 0; i < count; i++)
    places[i] = (refit_matrix){{{1, 0, 0, (float)(i % 32)}, {0, 1, 0, (float)(i / 32)}, {0, 0, 1, 0}}};
  scene_add(scene, (Batch){mesh, materials, .count = count}, places, NULL, 0);
  free(places);
}

static void time_refits(Scene *scene, View view, const Target *target, uint32_t frame_count, Series *times) {
  Shadows shadows = new_shadows(scene, target);
  double *ms = allocate(frame_count, sizeof *ms), triangles = scene->groups->mesh->triangle_count;
  aim(&view, scene, NULL, NULL);
  for (const uint32_t *due = CROWDS; due < CROWDS + COUNT(CROWDS) && *due <= scene->group_count; due++) {
    for (uint32_t i = 0; i < scene->group_count; i++) scene->groups[i].due = i < *due;
    for (uint32_t i = 0; i < frame_count; i++)
      ms[i] = play_frame(scene, &view, target, &shadows, (Style){0}).ms[REFIT_PASS];
    Sample sample = refit_sample(*due, triangles, median(ms, frame_count));
    times->samples[times->count++] = sample;
    fprintf(stderr, "%3u groups of %5.0f triangles: %.4f ms\n", *due, triangles, sample.value);
  }
  free(ms);
}

static void put_table(FILE *file, const char *name, const Series *series, const char *const keys[TERMS]) {
  double weights[TERMS];
  fit(series, weights);
  fprintf(file, "\n[%s]\n", name);
  for (int i = 0; i < TERMS && keys[i]; i++) fprintf(file, "%s = %.4g\n", keys[i], weights[i]);
}

void calibrate(const char *path, View view, uint32_t frame_count) {
  static Series times, statics, updatables;
  for (uint32_t i = 0; i < COUNT(SIDES) && CROWDS[0] * 2 * SIDES[i] * SIDES[i] <= MOST_TRIANGLES; i++) {
    Scene scene = {.preskin = POSED20};
    double triangles = new_tube(&scene, SIDES[i], false)->triangle_count;
    add_crowd(&scene, new_tube(&scene, SIDES[i], true));
    statics.samples[statics.count++] = (Sample){{1, triangles}, (double)scene.bytes.static_blas};
    updatables.samples[updatables.count++] = (Sample){
      {1, triangles}, (double)scene.bytes.updatable_blas / scene.group_count};
    Target target = new_target(&scene, view.width, view.height);
    time_refits(&scene, view, &target, frame_count, &times);
  }

  FILE *file = fopen(path, "w");
  if (!file) fail("%s: %s", path, strerror(errno));
  fputs("# Measured by VertPack's player, with --calibrate.\ncard = ", file);
  put_quoted(file, gpu.properties.deviceName);
  fputs("\ndriver = ", file);
  put_quoted(file, gpu.driver.driverInfo);
  fputs("\n", file);
  put_table(file, "refit-ms", &times, REFIT_KEYS);
  put_table(file, "static-blas-bytes", &statics, BLAS_KEYS);
  put_table(file, "updatable-blas-bytes", &updatables, BLAS_KEYS);
  if (fclose(file)) fail("%s: %s", path, strerror(errno));
}
