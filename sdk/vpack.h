/* SPDX-License-Identifier: MIT
 *
 * Reads .vpack files in place. C99 or C++, for little-endian machines. It allocates nothing.
 *
 *   vpack_file file;
 *   const char *error = vpack_open(&file, data, size);
 *   if (!error) upload(file.vertices, file.counts[VPACK_VERTICES] * sizeof *file.vertices);
 *
 * In a file that vpack_open accepts, every span, index and name is in range.
 */
#ifndef VPACK_H
#define VPACK_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "vpack/records.h"
#include "vpack/checks.h"
#include "vpack/vertex20.h"
#include "vpack/cluster.h"
#include "vpack/dense.h"
#include "vpack/dense_checks.h"
#include "vpack/flex.h"
#include "vpack/flex_checks.h"
#include "vpack/objects.h"
#include "vpack/scene.h"
#include "vpack/scene_checks.h"
#include "vpack/open.h"

#undef VPACK__REQUIRE
#undef VPACK__TRY
#undef VPACK__EACH
#undef VPACK__FINITE
#undef VPACK__NAMED
#undef VPACK__DESCRIBED
#undef VPACK__SECTION
#undef VPACK__SPANS
#undef VPACK__BUFFERS

#endif
