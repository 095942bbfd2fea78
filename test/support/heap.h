#ifndef TEST_SUPPORT_HEAP_H
#define TEST_SUPPORT_HEAP_H

#include "support/capabilities.h"

#if HAS_GLIBC
#include <malloc.h>
#endif

/* In bytes. It is 0 without glibc, and under the sanitizers, where
 * LeakSanitizer takes over. */
static inline size_t heap_in_use(void) {
#if HAS_GLIBC && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
  struct mallinfo2 heap = mallinfo2();

  return heap.uordblks + heap.hblkhd;
#else
  return 0;
#endif
}

#endif
