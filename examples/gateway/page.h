/* The answer: {"name": ..., "orders": [...]}, compressed with zstd. */
#ifndef GATEWAY_PAGE_H
#define GATEWAY_PAGE_H

#include <stddef.h>

typedef struct {
  char* bytes; /* in the same block, so free() takes both */
  size_t size;
} page_t;

/* Both texts are JSON. */
int page_compress(const char* name, const char* orders, page_t** page);

#endif
