/* Making the process run short of something, at a chosen call. */
#ifndef TEST_FAULTS_SHORTAGE_H
#define TEST_FAULTS_SHORTAGE_H

#include <stdbool.h>

typedef enum { MEMORY = 1, THREADS, DESCRIPTORS, LOCKS } resource_t;

/* Replaces the allocators of the library and of libuv. Call it first. */
void shortage_install(void);
/* The blocks that the two have allocated and not freed. */
int count_blocks(void);

/* Fails the `nth` request from now, counting from 1, and if `lasting` all that
 * follow it. */
void shortage_begin(resource_t resource, int nth, bool lasting);
/* Whether a request was failed. */
bool shortage_end(void);

#endif
