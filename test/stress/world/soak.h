/* What a long run needs: its amounts, and a margin for its memory. */
#ifndef TEST_STRESS_SOAK_H
#define TEST_STRESS_SOAK_H

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

#include "support/heap.h"
#include "support/test.h"

enum { HEAP_SLACK = 256 * 1024 }; /* for the C library's caches */

static inline uint64_t setting(const char* name, uint64_t fallback) {
  const char* text = getenv(name);
  uint64_t value;
  char* end;

  if (text == NULL)
    return fallback;

  errno = 0;
  value = strtoull(text, &end, 10);
  if (errno != 0 || end == text || *end != '\0')
    ck_abort_msg("%s must be a whole number", name);
  return value;
}

#endif
