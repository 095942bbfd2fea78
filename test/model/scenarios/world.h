/* What each scenario starts from. They use the public API alone, and run on the
 * host thread. */
#ifndef TEST_MODEL_WORLD_H
#define TEST_MODEL_WORLD_H

#include <uvsched.h>

#include "platform/platform.h"

typedef struct world_s world_t;

/* A task that counts its callbacks. The counts are plain memory, so they also
 * show whether each callback happens after the one before. */
typedef struct {
  uvs_task_t task;
  world_t* world;
  int accepted;
  int runs;
  int dones;
  int status;
  latch_t ran;
} probe_t;

struct world_s {
  uv_loop_t host;
  uvs_sched_t* sched;
  uvs_executor_t* pool;
  uvs_executor_t* other; /* for the scenario, like the next two */
  uvs_task_t** burst;
  uvs_promise_t* promise;
  probe_t a, b, c, d;
  latch_t go;
  uv_thread_t client;
  bool closed;
};

/* Creates the scheduler, and starts exploring. */
/* As `on_thread_start`, it makes the threads sleep in their loops. */
int see_loop(uv_loop_t* loop, int index, void* data);

void world_open(world_t* world, uvs_options_t options);
void world_begin_close(world_t* world, uint64_t grace_ms);
/* Runs the host until it has closed. */
void world_finish_close(world_t* world);
/* Stops exploring, closes, and checks that nothing was lost. */
void world_close(world_t* world);

/* One more plain thread, which gets the world. */
void client_start(world_t* world, uv_thread_cb main);
void client_join(world_t* world);

probe_t* probe_of(uvs_task_t* task);
void probe_run(uvs_task_t* task);
int probe_work(uvs_task_t* task);
void probe_done(uvs_task_t* task, int status);
/* Runs, and then keeps its thread until `go`. */
void probe_block(uvs_task_t* task);

/* These must be accepted. */
void post(uvs_executor_t* executor, probe_t* probe, uvs_post_cb cb);
void submit(uvs_executor_t* executor, probe_t* probe, uvs_work_cb work);
void schedule(uvs_executor_t* executor, probe_t* probe, uint64_t delay_ms);
/* Returns once the probe has run. */
void post_and_wait(uvs_executor_t* executor, probe_t* probe, uvs_post_cb cb);

/* The checker finds it by this name. */
#define SCENARIO(name)                  \
  void scenario_##name(world_t* world); \
  void scenario_##name(world_t* world)

#endif
