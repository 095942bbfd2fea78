#include "base/alloc.h"

#include <stdint.h>
#include <stdlib.h>

#include "base/lock.h"
#include "os/cpu.h"

void* uvs__malloc(size_t size) {
  return malloc(size);
}

void* uvs__calloc(size_t count, size_t size) {
  return calloc(count, size);
}

void uvs__free(void* memory) {
  free(memory);
}

/* The byte before an aligned block says how far it lies into the real one. */
void* uvs__calloc_aligned(size_t size) {
  uint8_t* block = uvs__calloc(1, size + UVS__CACHE_LINE);
  size_t offset;

  if (block == NULL)
    return NULL;

  offset = UVS__CACHE_LINE - (uintptr_t) block % UVS__CACHE_LINE;
  block[offset - 1] = (uint8_t) offset;
  return block + offset;
}

void uvs__free_aligned(void* memory) {
  uint8_t* aligned = memory;

  uvs__free(aligned - aligned[-1]);
}

void uvs__bury(uvs__link_t* grave) {
  static uvs__lock_t lock;
  static uvs__list_t graves;

  uvs__lock(&lock);
  uvs__list_append(&graves, grave);
  uvs__unlock(&lock);
}
