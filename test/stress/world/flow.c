#include "stress/world/flow.h"

#include <stdlib.h>

#include "stress/world/oracle.h"
#include "support/deaths.h"

enum { CELLS = 12 };

typedef struct flow_s flow_t;

struct flow_s {
  flow_t* next;
  rng_t rng;
  target_t* pool;
  int cancels; /* 1: the shield, 2: the function too */
  uvs_future_t* function;
  uvs_future_t* shield;
  uvs_future_t* all;

  /* Plain, so that the library's atomics must order them. */
  uvs_future_t* inner;
  int calls;
  int frees;
  bool loops;
  int cells[CELLS];
  bool deadly; /* its first range tries to kill its thread */
};

static _Atomic(flow_t*) flows;

static int on_range(size_t begin, size_t end, void* arg) {
  flow_t* flow = arg;

  if (begin == 0 && flow->deadly) {
    rng_t rng = {(uintptr_t) flow};

    if (uvs_current() == flow->pool->executor &&
        oracle_should_kill_thread(&rng, flow->pool))
      die();
  }
  while (begin < end)
    flow->cells[begin++]++;
  return 0;
}

static int fork_inner(flow_t* flow) {
  uvs_executor_t* pool = flow->pool->executor;
  int err;

  flow->loops = !one_in(&flow->rng, 4);
  flow->deadly = one_in(&flow->rng, 2);
  if (!flow->loops)
    return uvs_future_delay(
        &flow->inner, pool, (uint64_t) rng_below(&flow->rng, 2));

  caller.submitting++;
  err = uvs_parallel_for(&flow->inner,
                         pool,
                         CELLS,
                         (size_t) rng_below(&flow->rng, 4),
                         on_range,
                         flow);
  caller.submitting--;
  return err;
}

static int on_function(uvs_future_t* self, void* arg) {
  flow_t* flow = arg;
  int err;

  REQUIRE(flow->calls++ == 0 && flow->frees == 0);
  err = fork_inner(flow);
  if (err != 0)
    return err;

  if (uvs_current_thread() != -1 && !caller.submitting &&
      one_in(&flow->rng, 2)) {
    flow->pool->model->has_joined = true;
    err = uvs_future_join(flow->inner, UVS_FOREVER);
    if (err == 0)
      REQUIRE(uvs_future_status(flow->inner) != UVS_PENDING);
    else
      REQUIRE(err == UV_EINVAL || may_be_degraded(flow->pool));
  }
  return uvs_future_forward(self, flow->inner);
}

static void on_free(void* flow) {
  ((flow_t*) flow)->frees++;
}

static int start_flow(flow_t* flow, const target_t* target) {
  const uvs_future_options_t options = {.free_arg = on_free};
  int err;

  caller.submitting++;
  err = uvs_future_run_ex(
      &flow->function, target->executor, on_function, flow, &options);
  caller.submitting--;
  if (err != 0)
    return err;

  REQUIRE_OK(uvs_future_shield(&flow->shield, flow->function));
  REQUIRE_OK(uvs_future_all_ok(&flow->all, &flow->shield, 1));
  if (flow->cancels > 0)
    uvs_future_cancel(flow->all);
  if (flow->cancels > 1)
    uvs_future_cancel(flow->function);
  flow->next = atomic_exchange(&flows, flow);
  return 0;
}

void flow_act(rng_t* rng) {
  flow_t* flow = calloc(1, sizeof(*flow));
  target_t* target = target_pick(rng);
  int err = UV_EINVAL;

  REQUIRE(flow != NULL);
  if (is_private(target)) {
    flow->rng = rng_split(rng);
    flow->pool = target_of(uvs_pool(target->model->sched));
    flow->cancels = one_in(rng, 4) ? 1 + rng_below(rng, 2) : 0;
    expect_internal_tasks(target);
    err = start_flow(flow, target);
  }
  if (err != 0) {
    REQUIRE(flow->calls == 0 && flow->frees == 0);
    free(flow);
  }
  target_release(target);
}

static void check_flow(const flow_t* flow) {
  int status = uvs_future_status(flow->function);
  int shown = uvs_future_status(flow->all);

  REQUIRE_EQ(flow->frees, 1);
  REQUIRE(shown == status || (flow->cancels > 0 && shown == UV_ECANCELED));
  if (flow->inner != NULL)
    REQUIRE_EQ(status, uvs_future_status(flow->inner));
  else
    REQUIRE(status < 0);

  if (status == UV_ESRCH)
    REQUIRE(world.models[0].deaths + world.models[1].deaths > 0);
  else if (status < 0 && status != UV_EAGAIN && status != UV_ESHUTDOWN)
    oracle_check_dropped(flow->pool, status, flow->cancels > 1);
  for (int i = 0; i < CELLS; i++)
    REQUIRE(flow->cells[i] == 1 ||
            (flow->cells[i] == 0 && (status < 0 || !flow->loops)));
}

void flow_finish(void) {
  while (flows != NULL) {
    flow_t* flow = flows;

    flows = flow->next;
    RUN_UNTIL(uvs_future_status(flow->function) != UVS_PENDING &&
              uvs_future_status(flow->all) != UVS_PENDING);
    check_flow(flow);
    uvs_future_release(flow->inner);
    uvs_future_release(flow->function);
    uvs_future_release(flow->shield);
    uvs_future_release(flow->all);
    free(flow);
  }
}
