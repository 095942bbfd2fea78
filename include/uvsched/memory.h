/* Where the library's memory comes from. */
#ifndef UVSCHED_MEMORY_H
#define UVSCHED_MEMORY_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As uv_replace_allocator(), which covers what libuv allocates for the private
 * loops. Call it before anything else here, and before other threads could. The
 * functions must be thread-safe, and must not call the library. They may fail.
 *   UV_EINVAL  one of them is NULL
 *   UV_EBUSY   the library has allocated already */
UVS_EXTERN int uvs_replace_allocator(uv_malloc_func malloc_func,
                                     uv_realloc_func realloc_func,
                                     uv_calloc_func calloc_func,
                                     uv_free_func free_func);

/* malloc() and realloc(), or their replacements, for a library that is built on
 * this one. Release the memory with uvs_free(). */
UVS_EXTERN void* uvs_malloc(size_t size);
UVS_EXTERN void* uvs_realloc(void* memory, size_t size);

/* Frees what the library has handed over. It is free(), or its replacement. */
UVS_EXTERN void uvs_free(void* memory);

#ifdef __cplusplus
}
#endif

#endif
