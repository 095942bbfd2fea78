#include "base/alloc.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/monitor.h"
#include "os/compiler.h"
#include "uvsched/memory.h"

typedef struct {
  uv_malloc_func malloc_func;
  uv_realloc_func realloc_func;
  uv_calloc_func calloc_func;
  uv_free_func free_func;
} allocator_t;

static allocator_t allocator = {malloc, realloc, calloc, free};

/* Relaxed throughout: it only tells a caller that it has come too late. */
static _Atomic(bool) allocator_used;

int uvs_replace_allocator(uv_malloc_func malloc_func,
                          uv_realloc_func realloc_func,
                          uv_calloc_func calloc_func,
                          uv_free_func free_func) {
  if (malloc_func == NULL || realloc_func == NULL || calloc_func == NULL ||
      free_func == NULL)
    return UV_EINVAL;
  if (atomic_load_explicit(&allocator_used, memory_order_relaxed))
    return UV_EBUSY;

  allocator = (allocator_t){malloc_func, realloc_func, calloc_func, free_func};
  return 0;
}

static const allocator_t* use_allocator(void) {
  assert(uvs__holds_no_spinlock());
  if (!atomic_load_explicit(&allocator_used, memory_order_relaxed))
    atomic_store_explicit(&allocator_used, true, memory_order_relaxed);
  return &allocator;
}

void* uvs__malloc(size_t size) {
  return use_allocator()->malloc_func(size);
}

void* uvs__calloc(size_t count, size_t size) {
  return use_allocator()->calloc_func(count, size);
}

void* uvs__realloc(void* memory, size_t size) {
  return use_allocator()->realloc_func(memory, size);
}

void uvs__free(void* memory) {
  assert(uvs__holds_no_spinlock());
  allocator.free_func(memory);
}

void* uvs_malloc(size_t size) {
  return uvs__malloc(size);
}

void* uvs_realloc(void* memory, size_t size) {
  return uvs__realloc(memory, size);
}

void uvs_free(void* memory) {
  uvs__free(memory);
}

/* The byte before the result says where the block begins. */
static void* align_block(uint8_t* block, size_t alignment) {
  size_t offset;

  if (block == NULL)
    return NULL;

  offset = alignment - (uintptr_t) block % alignment;
  block[offset - 1] = (uint8_t) offset;
  return block + offset;
}

void* uvs__malloc_aligned(size_t size) {
  enum { PAIR = 2 * UVS__CACHE_LINE };
  _Static_assert(PAIR <= UINT8_MAX, "the offset fits in a byte");

  return align_block(uvs__malloc(size + PAIR), PAIR);
}

void* uvs__calloc_aligned(size_t size) {
  return align_block(uvs__calloc(1, size + UVS__CACHE_LINE), UVS__CACHE_LINE);
}

void uvs__free_aligned(void* memory) {
  uint8_t* aligned = memory;

  uvs__free(aligned - aligned[-1]);
}

void uvs__leak_on_purpose(uvs__link_t* link) {
  static uvs__list_t leaked;

  uvs__registry_lock();
  uvs__list_append(&leaked, link);
  uvs__registry_unlock();
}
