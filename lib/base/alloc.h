/* All of the library's memory comes from here. */
#ifndef UVS_BASE_ALLOC_H
#define UVS_BASE_ALLOC_H

#include <stddef.h>

#include "base/list.h"

void* uvs__malloc(size_t size);
void* uvs__calloc(size_t count, size_t size);
void* uvs__realloc(void* memory, size_t size);
void uvs__free(void* memory);

/* Starting on a pair of cache lines, which processors fetch together. */
void* uvs__malloc_aligned(size_t size);
/* Zeroed, and starting on a cache line. */
void* uvs__calloc_aligned(size_t size);
void uvs__free_aligned(void* memory);

/* For memory that can never be freed, by a link inside it. This shows a leak
 * checker, and a debugger, that it is meant. */
void uvs__leak_on_purpose(uvs__link_t* link);

#endif
