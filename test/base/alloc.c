/* uvs_replace_allocator(). test/faults shows what goes through it. */
#include <stdlib.h>
#include <uvsched.h>

#include "support/futures.h"

static int mallocs;
static int frees;

static void* counting_malloc(size_t size) {
  mallocs++;
  return malloc(size);
}

static void counting_free(void* memory) {
  frees++;
  free(memory);
}

TEST(every_function_is_required) {
  REQUIRE_EQ(uvs_replace_allocator(NULL, realloc, calloc, free), UV_EINVAL);
  REQUIRE_EQ(uvs_replace_allocator(malloc, NULL, calloc, free), UV_EINVAL);
  REQUIRE_EQ(uvs_replace_allocator(malloc, realloc, NULL, free), UV_EINVAL);
  REQUIRE_EQ(uvs_replace_allocator(malloc, realloc, calloc, NULL), UV_EINVAL);
}

TEST(it_cannot_change_once_used) {
  pair_t pair;

  REQUIRE_OK(
      uvs_replace_allocator(counting_malloc, realloc, calloc, counting_free));
  pair = pair_create();
  REQUIRE_EQ(uvs_replace_allocator(malloc, realloc, calloc, free), UV_EBUSY);
  pair_release(pair);
  REQUIRE_EQ(mallocs, 1);
  REQUIRE_EQ(frees, 1);
}
