/* All of the library's memory comes from here. */
#ifndef UVS_BASE_ALLOC_H
#define UVS_BASE_ALLOC_H

#include <stddef.h>

void* uvs__malloc(size_t size);
void* uvs__calloc(size_t count, size_t size);
void uvs__free(void* memory);

/* Zeroed, and starting on a cache line. */
void* uvs__calloc_aligned(size_t size);
void uvs__free_aligned(void* memory);

#endif
