/* Work that comes while threads go to sleep. A lost wake-up is a deadlock. */

#include "scenarios/world.h"

SCENARIO(wake_worker) {
  world_open(world, (uvs_options_t){.threads = 1});
  world->c.task.priority = UVS_PRIORITY_HIGH;
  post_and_wait(uvs_worker(world->sched, 0), &world->a, probe_run);
  post_and_wait(uvs_worker(world->sched, 0), &world->b, probe_run);
  post_and_wait(uvs_worker(world->sched, 0), &world->c, probe_run);
  world_close(world);
}

SCENARIO(wake_worker_in_loop) {
  world_open(world, (uvs_options_t){.on_thread_start = see_loop, .threads = 1});
  world->c.task.priority = UVS_PRIORITY_HIGH;
  post_and_wait(uvs_worker(world->sched, 0), &world->a, probe_run);
  post_and_wait(uvs_worker(world->sched, 0), &world->b, probe_run);
  post_and_wait(uvs_worker(world->sched, 0), &world->c, probe_run);
  world_close(world);
}

SCENARIO(wake_host) {
  world_open(world, (uvs_options_t){.threads = 1});
  submit(world->pool, &world->a, probe_work);
  submit(world->pool, &world->b, probe_work);
  uv_run(&world->host, UV_RUN_DEFAULT);
  MODEL_ASSERT(world->a.dones == 1 && world->b.dones == 1);
  world_close(world);
}

/* The first task keeps its thread, so the others need the second. */
static void pass_a_blocker(world_t* world) {
  post(world->pool, &world->a, probe_block);
  post_and_wait(world->pool, &world->b, probe_run);
  post_and_wait(world->pool, &world->c, probe_run);
  latch_open(&world->go);
  world_close(world);
}

SCENARIO(wake_pool) {
  world_open(world, (uvs_options_t){.threads = 2});
  pass_a_blocker(world);
}

SCENARIO(wake_pool_in_loop) {
  world_open(world, (uvs_options_t){.on_thread_start = see_loop, .threads = 2});
  pass_a_blocker(world);
}

SCENARIO(wake_spinning) {
  world_open(world, (uvs_options_t){.threads = 2, .spin_us = 1});
  pass_a_blocker(world);
}

SCENARIO(wake_new_thread) {
  world_open(world, (uvs_options_t){.threads = 2, .flags = UVS_LAZY_START});
  pass_a_blocker(world);
}

/* The thread that watches the pool's timer may be the one that gets stuck. */
SCENARIO(wake_timer) {
  world_open(world, (uvs_options_t){.threads = 2});
  schedule(world->pool, &world->a, 9);
  post_and_wait(world->pool, &world->b, probe_run);
  post(uvs_worker(world->sched, 0), &world->c, probe_block);
  latch_wait(&world->a.ran);
  latch_open(&world->go);
  world_close(world);
}

/* Tasks come just as the only thread's keep-alive runs out. */
static void meet_retirement(world_t* world, bool pinned) {
  uvs_executor_t* executor;

  world_open(world,
             (uvs_options_t){
                 .threads = 1, .flags = UVS_CORE_TIMEOUT, .keep_alive_ms = 9});
  executor = pinned ? uvs_worker(world->sched, 0) : world->pool;
  model_sleep(world, model_now() + 8800000);
  post_and_wait(executor, &world->a, probe_run);
  world_close(world);
}

SCENARIO(wake_retiring_pool) {
  meet_retirement(world, false);
}

SCENARIO(wake_retiring_worker) {
  meet_retirement(world, true);
}
