/* Noticing a program that has libuv linked in. Its calls of libuv do not go
 * through the dynamic linker, so no preload can stand in for them. */
#ifndef UVS_PRELOAD_LINKED_IN_H
#define UVS_PRELOAD_LINKED_IN_H

#include <stdbool.h>
#include <stddef.h>

/* Whether these bytes of a program hold libuv's thread pool. */
bool uvs__holds_libuv_pool(const char* bytes, size_t size);

void uvs__warn_linked_in(const char* program);

#endif
