/* Futures for the tests to settle, and continuations that record their call. */
#ifndef TEST_SUPPORT_FUTURES_H
#define TEST_SUPPORT_FUTURES_H

#include "support/fixture.h"

/* Too deep for recursion. ThreadSanitizer would take a minute over that. */
#define VERY_DEEP (WITH_TSAN ? 20000 : 1000000)

typedef struct {
  uvs_promise_t* promise;
  uvs_future_t* future;
} pair_t;

pair_t pair_create(void);
void pair_settle(pair_t pair, int status);
void pair_release(pair_t pair);

/* Values are counters, and freeing one raises it. */
void count_free(void* value);

/* A function that acts as the probe says, with `until_cancelled` looking at the
 * future. A continuation's call is the probe's `done`. */
uvs_future_t* probe_run(uvs_executor_t* executor, probe_t* probe);
void probe_then(uvs_future_t* source, uvs_executor_t* executor, probe_t* probe);
int probe_continue(uvs_future_t* self, uvs_future_t* source, void* probe);

/* Runs the host loop until it has settled, releases it, and gives its status.
 */
int outcome_of(uvs_future_t* future);

#endif
