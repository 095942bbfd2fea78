#include "support/futures.h"

pair_t pair_create(void) {
  pair_t pair;

  REQUIRE_OK(uvs_promise_create(&pair.promise, &pair.future));
  return pair;
}

void pair_settle(pair_t pair, int status) {
  REQUIRE_OK(uvs_promise_settle(pair.promise, status, NULL, NULL));
}

void pair_release(pair_t pair) {
  uvs_promise_release(pair.promise);
  uvs_future_release(pair.future);
}

void count_free(void* value) {
  atomic_fetch_add((atomic_int*) value, 1);
}

static int probe_function(uvs_future_t* self, void* arg) {
  probe_t* probe = arg;

  probe->work = place_here();
  probe->works++;
  if (probe->gate != NULL)
    latch_wait(probe->gate);
  if (probe->until_cancelled)
    WAIT_UNTIL(uvs_future_cancelled(self));
  return probe->result;
}

uvs_future_t* probe_run(uvs_executor_t* executor, probe_t* probe) {
  uvs_future_t* future;

  REQUIRE_OK(uvs_future_run(&future, executor, probe_function, probe));
  return future;
}

int probe_continue(uvs_future_t* self, uvs_future_t* source, void* probe) {
  (void) self;
  probe_done(&((probe_t*) probe)->task, uvs_future_status(source));
  return 0;
}

void probe_then(uvs_future_t* source,
                uvs_executor_t* executor,
                probe_t* probe) {
  REQUIRE_OK(uvs_future_then(NULL, source, executor, probe_continue, probe));
}

int outcome_of(uvs_future_t* future) {
  int status;

  RUN_UNTIL((status = uvs_future_status(future)) != UVS_PENDING);
  uvs_future_release(future);
  return status;
}
