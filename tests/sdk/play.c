/* Plays a file as docs/formats/vpack-scene.md says, for vertex20 and cluster meshes. Arguments: the file, a clip's name or "", and
 * times in seconds. For each time, writes as floats the world matrix of each node, and then the place in the world of each
 * vertex of each instance. */
#include <stdio.h>
#include <stdlib.h>

#include "vpack.h"

static void add(float sum[3], float weight, const float m[3][4], const float p[3]) {
  for (int i = 0; i < 3; i++) sum[i] += weight * (m[i][0] * p[0] + m[i][1] * p[1] + m[i][2] * p[2] + m[i][3]);
}

static vpack_vertex *decoded(const vpack_file *f, const vpack_mesh *mesh) {
  vpack_vertex *vertices = malloc(mesh->vertex_count * sizeof *vertices), *next = vertices;
  for (const vpack_slot *slot = f->slots + mesh->slots.first; slot < f->slots + mesh->slots.first + mesh->slots.count; slot++)
    for (uint32_t i = 0; i < slot->vertex_count; i++) *next++ = vpack_slot_vertex(f, mesh, slot, i);
  for (uint32_t k = 0; k < mesh->clusters.count; k++) {
    vpack_cluster cluster = vpack_get_cluster(f, mesh, k);
    for (uint32_t i = 0; i < cluster.vertex_count; i++) *next++ = vpack_cluster_vertex(&cluster, i);
  }
  return vertices;
}

static void draw(const vpack_file *f, const vpack_clip *clip, float seconds, const float (*worlds)[3][4], uint32_t instance) {
  const vpack_instance_detail *place = f->instance_details + instance;
  const uint32_t first = f->objects[f->instances[instance].object].levels.first;
  const vpack_level *level = f->levels + first;
  const vpack_mesh *mesh = f->meshes + level->mesh;
  const vpack_span targets = vpack_get_mesh_detail(f, mesh).morph_targets;
  vpack_vertex *vertices = decoded(f, mesh);
  for (const vpack_morph_target *t = f->morph_targets + targets.first; t < f->morph_targets + targets.first + targets.count; t++)
    vpack_morph(f, t, vpack_weight(f, clip, seconds, place->node, t), vertices);
  for (const vpack_vertex *v = vertices; v < vertices + mesh->vertex_count; v++) {
    float world[3] = {0};
    if (place->armature == VPACK_NONE) add(world, 1, place->placement & VPACK_AT_NODE ? worlds[place->node] : f->instances[instance].transform, v->position);
    for (int i = 0; i < 12 && place->armature != VPACK_NONE; i++) {
      const vpack_span binds = f->skins[level->skin].inverse_binds;
      float in_joint[3] = {0};
      add(in_joint, 1, f->inverse_binds[binds.first + v->joints[i]].mesh_to_joint, v->position);
      add(world, v->weights[i], worlds[v->joints[i] + 1 == binds.count ? place->armature : place->armature + 1 + v->joints[i]], in_joint);
    }
    fwrite(world, sizeof world, 1, stdout);
  }
  free(vertices);
}

int main(int count, char **arguments) {
  static uint64_t data[1 << 21];
  static float worlds[1000][3][4];
  FILE *stream = fopen(arguments[1], "rb");
  const vpack_clip *clip = NULL;
  vpack_file f;
  if (vpack_open(&f, data, fread(data, 1, sizeof data, stream))) return 1;
  for (uint32_t i = 0; i < f.counts[VPACK_CLIPS]; i++)
    if (!strcmp(f.strings + f.clips[i].name, arguments[2])) clip = f.clips + i;
  if (!clip && *arguments[2]) return 2;
  for (int i = 3; i < count; i++) {
    const float seconds = (float)atof(arguments[i]);
    vpack_play(&f, clip, seconds, worlds);
    fwrite(worlds, sizeof *worlds, f.counts[VPACK_NODES], stdout);
    for (uint32_t instance = 0; instance < f.counts[VPACK_INSTANCES]; instance++) draw(&f, clip, seconds, (const float(*)[3][4])worlds, instance);
  }
  return fclose(stream);
}
