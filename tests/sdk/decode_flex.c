/* Opens each .vpack on standard input, which comes after its length, and prints "ok" or why it is refused.
 * With a path, its flex meshes go there: for each one the fetch of its fields, and then its vertices. */
#include <stdio.h>
#include <stdlib.h>

#include "vpack.h"

static void dump(const vpack_file *f, const vpack_flex_mesh *mesh, FILE *out) {
  for (uint32_t i = 0; i < mesh->flex_fields.count; i++) {
    vpack_flex_attribute attribute = vpack_flex_fetch(&f->flex_fields[mesh->flex_fields.first + i]);
    fwrite(&attribute, sizeof attribute, 1, out);
  }
  for (uint32_t slot = 0; slot < mesh->flex_slots.count; slot++)
    for (uint32_t i = 0; i < f->flex_slots[mesh->flex_slots.first + slot].vertex_count; i++) {
      vpack_flex_vertex vertex = vpack_flex_get_vertex(f, mesh, slot, i);
      fwrite(&vertex, sizeof vertex, 1, out);
    }
}

int main(int count, char **arguments) {
  FILE *out = fopen(count > 1 ? arguments[1] : "/dev/null", "wb");
  uint32_t size;
  while (fread(&size, 4, 1, stdin)) {
    void *data = malloc(size); /* of the exact size, so that the sanitizer sees any read beyond it */
    vpack_file f;
    const char *error = fread(data, 1, size, stdin) == size ? vpack_open(&f, data, size) : "cut short";
    puts(error ? error : "ok");
    for (uint32_t i = 0; !error && i < f.counts[VPACK_MESHES]; i++)
      if (f.meshes[i].format == VPACK_FORMAT_FLEX) dump(&f, vpack_get_flex_mesh(&f, &f.meshes[i]), out);
    free(data);
  }
  return fclose(out);
}
