/* SPDX-License-Identifier: MIT
 * Writes a PNG without compressing it, so that no library is needed. */
#include "player.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static uint8_t *put_big(uint8_t *at, uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) *at++ = (uint8_t)(value >> shift);
  return at;
}

static uint8_t *begin_chunk(uint8_t *chunk, const char type[4]) { return (uint8_t *)memcpy(chunk + 4, type, 4) + 4; }

static uint8_t *end_chunk(uint8_t *chunk, uint8_t *end) {
  put_big(chunk, (uint32_t)(end - chunk - 8));
  return put_big(end, vpack_crc32(chunk + 4, (size_t)(end - chunk - 4)));
}

/* A zlib stream with one stored block for each row, which limits a row to 16,383 pixels. */
static uint8_t *put_rows(uint8_t *at, const uint8_t *rgba, uint32_t width, uint32_t height) {
  uint32_t size = 1 + 4 * width, sum = 1, sum_of_sums = 0;
  *at++ = 0x78;
  *at++ = 0x01;
  for (uint32_t y = 0; y < height; y++) {
    *at++ = y + 1 == height;
    at = (uint8_t *)memcpy(at, (uint16_t[]){(uint16_t)size, (uint16_t)~size}, 4) + 4;
    *at = 0; /* no filter */
    memcpy(at + 1, rgba + 4 * (size_t)width * y, size - 1);
    for (const uint8_t *end = at + size; at < end; at++) {
      sum = (sum + *at) % 65521;
      sum_of_sums = (sum_of_sums + sum) % 65521;
    }
  }
  return put_big(at, sum_of_sums << 16 | sum);
}

void write_png(const char *path, const uint8_t *rgba, uint32_t width, uint32_t height) {
  uint8_t *png = allocate(1, 128 + (6 + 4 * (size_t)width) * height), *chunk = png + 8;
  memcpy(png, "\x89PNG\r\n\x1a\n", 8);
  uint8_t *at = put_big(put_big(begin_chunk(chunk, "IHDR"), width), height);
  memcpy(at, (uint8_t[]){8, 6, 0, 0, 0}, 5); /* 8 bits each of red, green, blue and alpha */
  chunk = end_chunk(chunk, at + 5);
  chunk = end_chunk(chunk, put_rows(begin_chunk(chunk, "IDAT"), rgba, width, height));
  chunk = end_chunk(chunk, begin_chunk(chunk, "IEND"));
  FILE *file = fopen(path, "wb");
  if (!file || !fwrite(png, (size_t)(chunk - png), 1, file) || fclose(file)) fail("%s: %s", path, strerror(errno));
  free(png);
}
