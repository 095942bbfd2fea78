/* The data: made-up users and orders, in an SQLite database for each thread. */
#ifndef GATEWAY_STORE_H
#define GATEWAY_STORE_H

#include <uvsched.h>

#include "query.h"

typedef enum { FIND_NAME, FIND_ORDERS } lookup_t;

/* A scheduler's on_thread_start and on_thread_stop. */
int store_open(uv_loop_t* loop, int index, void* data);
void store_close(uv_loop_t* loop, int index, void* data);

/* Blocks, in a task, and ends early if that is cancelled. free() `*json`.
 * UV_ENOENT: there is no such user. */
int store_find(lookup_t lookup, query_t query, char** json);
/* The same as a future, whose value is that text. */
int store_start(uvs_future_t** future,
                uvs_executor_t* executor,
                lookup_t lookup,
                query_t query);

#endif
