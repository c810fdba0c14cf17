/* Opens and decodes each file on standard input, where it follows its size as a u32. Prints a line for each:
 * "ok" or the refusal. With an argument, also writes every decoded vertex and triangle to that file. */
#include <stdio.h>
#include <stdlib.h>

#include "vpack.h"

static FILE *dump;
static volatile size_t sink; /* so that the sanitizers see every read */

static void put(const void *data, size_t size) {
  for (size_t i = 0; i < size; i++) sink = sink + ((const unsigned char *)data)[i];
  if (dump) fwrite(data, 1, size, dump);
}

/* Vertices, then triangles as their three vertices and their material. */
static void decode(const vpack_file *f, const vpack_mesh *mesh) {
  const vpack_slot *slots = f->slots + mesh->slots.first;
  const vpack_range *ranges = f->ranges + mesh->ranges.first;
  uint32_t base = 0, t[4];
  for (uint32_t s = 0; s < mesh->slots.count; s++)
    for (uint32_t i = 0; i < slots[s].vertex_count; i++) {
      vpack_vertex v = vpack_slot_vertex(f, mesh, slots + s, i);
      put(&v, sizeof v);
    }
  for (uint32_t k = 0; k < mesh->clusters.count; k++) {
    vpack_cluster c = vpack_get_cluster(f, mesh, k);
    for (uint32_t i = 0; i < c.vertex_count; i++) {
      vpack_vertex v = vpack_cluster_vertex(&c, i);
      put(&v, sizeof v);
    }
  }
  for (uint32_t s = 0; s < mesh->slots.count; s++)
    for (uint32_t i = 0; i < slots[s].index_count; i++) {
      t[i % 3] = slots[s].vertex_offset + f->indices[mesh->indices.first + slots[s].first_index + i];
      t[3] = slots[s].material;
      if (i % 3 == 2) put(t, sizeof t);
    }
  for (uint32_t r = 0; r < mesh->ranges.count; r++)
    for (uint32_t k = 0; k < ranges[r].cluster_count; k++) {
      vpack_cluster c = vpack_get_cluster(f, mesh, ranges[r].first_cluster + k);
      for (uint32_t i = 0; i < c.triangle_count; i++) {
        vpack_cluster_triangle(&c, i, t);
        t[0] += base, t[1] += base, t[2] += base, t[3] = ranges[r].material;
        put(t, sizeof t);
      }
      base += c.vertex_count;
    }
}

/* Follows every reference, as a loader would. */
static void walk(const vpack_file *f) {
  for (uint32_t i = 0; i < f->counts[VPACK_INSTANCES]; i++) {
    const vpack_object *object = f->objects + f->instances[i].object;
    for (uint32_t l = 0; l < object->levels.count; l++) {
      const vpack_level *level = f->levels + object->levels.first + l;
      const vpack_mesh *mesh = f->meshes + level->mesh;
      sink = strlen(f->strings + object->name) + strlen(f->strings + level->name) + strlen(f->strings + mesh->name);
      for (uint32_t m = 0; m < mesh->material_count; m++)
        sink = strlen(f->strings + f->materials[f->bindings[level->bindings.first + m]].name);
      for (uint32_t j = 0; j < mesh->joint_count; j++)
        sink = strlen(f->strings + f->joints[f->skeletons[f->skins[level->skin].skeleton].joints.first + j].name);
    }
  }
}

static void walk_scene(const vpack_file *f) {
  float(*worlds)[3][4] = malloc(sizeof *worlds * f->counts[VPACK_NODES]);
  vpack_play(f, NULL, 0, worlds);
  for (const vpack_node *node = f->nodes; node < f->nodes + f->counts[VPACK_NODES]; node++)
    sink = strlen(f->strings + node->name) + strlen(vpack_properties(f, node->properties));
  for (const vpack_image *image = f->images; image < f->images + f->counts[VPACK_IMAGES]; image++)
    sink = strlen(f->strings + image->name) + strlen(f->strings + image->file) + strlen(f->strings + image->input);
  for (uint32_t i = 0; i < f->counts[VPACK_INSTANCE_DETAILS]; i++) {
    const vpack_instance_detail *place = f->instance_details + i;
    const vpack_mesh *mesh = f->meshes + f->levels[f->objects[f->instances[i].object].levels.first].mesh;
    const vpack_span targets = vpack_get_mesh_detail(f, mesh).morph_targets;
    vpack_vertex *vertices = calloc(mesh->vertex_count, sizeof *vertices);
    sink = f->nodes[place->node].name;
    if (place->armature != VPACK_NONE && mesh->joint_count) sink = f->nodes[place->armature + mesh->joint_count - 1].name;
    for (const vpack_clip *clip = f->clips; clip < f->clips + f->counts[VPACK_CLIPS]; clip++)
      for (float seconds = -0.1f; seconds < 1; seconds += 0.21f) {
        vpack_play(f, clip, seconds, worlds);
        for (const vpack_morph_target *t = f->morph_targets + targets.first; t < f->morph_targets + targets.first + targets.count; t++)
          vpack_morph(f, t, vpack_weight(f, clip, seconds, place->node, t), vertices);
      }
    free(vertices);
  }
  free(worlds);
}

int main(int count, char **arguments) {
  uint32_t size;
  dump = count > 1 ? fopen(arguments[1], "wb") : NULL;
  while (fread(&size, sizeof size, 1, stdin) == 1) {
    void *data = malloc(size);
    vpack_file file;
    const char *error = fread(data, 1, size, stdin) == size ? vpack_open(&file, data, size) : "short input";
    if (!error) walk(&file), walk_scene(&file);
    for (uint32_t m = 0; !error && m < file.counts[VPACK_MESHES]; m++) decode(&file, file.meshes + m);
    puts(error ? error : "ok");
    free(data);
  }
  return dump ? fclose(dump) : 0;
}
