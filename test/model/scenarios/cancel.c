/* Cancel against start: one side wins, and `done` runs once and says which. */

#include "scenarios/world.h"

static void cancel_and_check(world_t* world, probe_t* probe) {
  int err = uvs_cancel(&probe->task);

  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(probe->dones == 1);
  if (err == 0)
    MODEL_ASSERT(probe->runs == 0 && probe->status == UV_ECANCELED);
  else
    MODEL_ASSERT(err == UV_EBUSY && probe->runs == 1 && probe->status == 0);
}

/* Fetching the first from the inbox must not strand the second. */
SCENARIO(cancel) {
  world_open(world, (uvs_options_t){.threads = 1});
  submit(world->pool, &world->a, probe_work);
  submit(world->pool, &world->b, probe_work);
  cancel_and_check(world, &world->a);
  world_close(world);
}

/* Its timer is due as the cancel comes. */
SCENARIO(cancel_timer) {
  world_open(world, (uvs_options_t){.threads = 1});
  schedule(world->pool, &world->a, 0);
  cancel_and_check(world, &world->a);
  world_close(world);
}

/* The post makes the yield go through the queue. */
static int yield_once(uvs_task_t* task) {
  probe_t* probe = probe_of(task);

  if (probe->runs == 0)
    post(probe->world->pool, &probe->world->b, probe_run);
  probe_run(task);
  return probe->runs == 1 ? UVS_YIELD : 0;
}

SCENARIO(cancel_yield) {
  int err;

  world_open(world, (uvs_options_t){.threads = 1});
  submit(world->pool, &world->a, yield_once);
  latch_wait(&world->a.ran);
  err = uvs_cancel(&world->a.task);
  uv_run(&world->host, UV_RUN_DEFAULT);

  MODEL_ASSERT(err == UV_EBUSY || world->a.runs == 1);
  MODEL_ASSERT(world->a.status == (world->a.runs == 1 ? UV_ECANCELED : 0));
  world_close(world);
}
