/* What a task submits goes to its thread's local queue, for others to steal. */

#include "scenarios/world.h"

static void fork_and_block(uvs_task_t* task) {
  world_t* world = probe_of(task)->world;

  post(world->pool, &world->b, probe_run);
  post(world->pool, &world->c, probe_run);
  probe_block(task);
}

SCENARIO(steal) {
  world_open(world, (uvs_options_t){.threads = 2});
  post(world->pool, &world->a, fork_and_block);
  latch_wait(&world->b.ran);
  latch_wait(&world->c.ran);
  latch_open(&world->go);
  world_close(world);
}

static void fork_and_cancel(uvs_task_t* task) {
  world_t* world = probe_of(task)->world;

  world->b.task.reply_to = uvs_host(world->sched);
  submit(world->pool, &world->b, probe_work);
  post(world->pool, &world->c, probe_run);
  world->a.status = uvs_cancel(&world->b.task);
  probe_run(task);
}

/* The thief, the queue's owner and a cancel all want the same tasks. */
SCENARIO(steal_cancel) {
  world_open(world, (uvs_options_t){.threads = 2});
  post_and_wait(world->pool, &world->a, fork_and_cancel);
  latch_wait(&world->c.ran);
  world_close(world);
  MODEL_ASSERT(world->b.runs == (world->a.status != 0));
}
