/* Checks and decodes each dense mesh on standard input, and prints "ok" or why it is refused.
 * A mesh is its length in bytes, its joint count, its cluster count, its headers and its data.
 * With a path, what is decoded goes there: for each cluster its bounds, vertices, moves and triangles. */
#include <stdio.h>
#include <stdlib.h>

#include "vpack.h"

static void *taken(size_t bytes) { /* of the exact size, so that the sanitizer sees any read beyond it */
  void *memory = malloc(bytes);
  if (fread(memory, 1, bytes, stdin) != bytes) abort();
  return memory;
}

static void dump(const vpack_dense *mesh, FILE *out) {
  for (uint32_t index = 0; index < mesh->cluster_count; index++) {
    vpack_dense_cluster c = vpack_dense_get_cluster(mesh, index);
    vpack_dense_bounds bounds = vpack_dense_get_bounds(&c);
    uint8_t triangles[VPACK_DENSE_LIMIT][3];
    fwrite(&bounds, sizeof bounds, 1, out);
    for (uint32_t v = 0; v < c.vertex_count; v++) {
      vpack_dense_vertex vertex = vpack_dense_get_vertex(&c, v);
      vpack_dense_move moves[3] = {0};
      for (uint32_t record = 0; record < c.morph_count; record++)
        moves[c.morphs[record].target % 3u] = vpack_dense_get_move(&c, record, v);
      fwrite(&vertex, sizeof vertex, 1, out);
      fwrite(moves, sizeof moves, 1, out);
    }
    vpack_dense_get_triangles(&c, triangles);
    fwrite(triangles, 3, c.triangle_count, out);
  }
}

int main(int count, char **arguments) {
  FILE *out = fopen(count > 1 ? arguments[1] : "/dev/null", "wb");
  uint32_t start[3];
  while (fread(start, sizeof start, 1, stdin)) {
    uint32_t header_bytes = start[2] * (uint32_t)sizeof(vpack_dense_header), data_bytes = start[0] - 8u - header_bytes;
    void *headers = taken(header_bytes), *data = taken(data_bytes);
    vpack_dense mesh = {(const vpack_dense_header *)headers, start[2], (const uint32_t *)data, data_bytes / 4u};
    const char *error = vpack_dense__check(&mesh, start[1]);
    puts(error ? error : "ok");
    if (!error) dump(&mesh, out);
    free(headers);
    free(data);
  }
  return fclose(out);
}
