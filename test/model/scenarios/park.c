/* Threads that do not sleep in an empty loop: an added one, which has no loop
 * yet, and one that polls the user's handles and may get stuck in a callback.
 */

#include "scenarios/world.h"

/* The first thread is stuck, so the pool's tasks need an added one. */
static void open_with_added_thread(world_t* world) {
  world_open(world, (uvs_options_t){.threads = 1, .max_threads = 2});
  model_explore(false);
  post_and_wait(uvs_worker(world->sched, 0), &world->a, probe_block);
  model_explore(true);
}

static void release_and_close(world_t* world) {
  latch_open(&world->go);
  world_close(world);
}

SCENARIO(park_without_loop) {
  open_with_added_thread(world);
  post_and_wait(world->pool, &world->b, probe_run);
  post_and_wait(world->pool, &world->c, probe_run);
  schedule(world->pool, &world->d, 9);
  latch_wait(&world->d.ran);
  release_and_close(world);
}

static void open_loop(uvs_task_t* task) {
  MODEL_ASSERT(uvs_current_loop() != NULL);
  probe_run(task);
}

/* Its way to sleep changes, perhaps while a producer is still signalling. */
SCENARIO(park_opening_loop) {
  open_with_added_thread(world);
  post_and_wait(world->pool, &world->b, probe_run);
  post_and_wait(world->pool, &world->c, open_loop);
  post_and_wait(world->pool, &world->d, probe_run);
  release_and_close(world);
}

/* The user's I/O on one thread's loop. Its callback blocks until `go`. */
typedef struct {
  probe_t opener;
  probe_t callback;
  probe_t closer;
  uvs_executor_t* worker;
  uv_async_t handle;
} io_t;

static void on_io(uv_async_t* handle) {
  probe_block(&((io_t*) handle->data)->callback.task);
}

static void open_handle(uvs_task_t* task) {
  io_t* io = task->data;

  uv_async_init(uvs_current_loop(), &io->handle, on_io);
  io->handle.data = io;
  probe_run(task);
}

static void free_io(uv_handle_t* handle) {
  free(handle->data);
}

static void close_handle(uvs_task_t* task) {
  uv_close((uv_handle_t*) &((io_t*) task->data)->handle, free_io);
}

static io_t* io_open(world_t* world, uint64_t thread) {
  io_t* io = calloc(1, sizeof(*io));

  io->callback.world = world;
  io->opener.task.data = io->closer.task.data = io;
  io->worker = uvs_worker(world->sched, thread);
  model_explore(false);
  post_and_wait(io->worker, &io->opener, open_handle);
  model_explore(true);
  return io;
}

static void io_close(io_t* io) {
  model_explore(false);
  post(io->worker, &io->closer, close_handle);
}

/* The first thread gets stuck at about the time that the task comes. */
static void pass_stuck_io(world_t* world, io_t* io) {
  uv_async_send(&io->handle);
  post_and_wait(world->pool, &world->a, probe_run);
  io_close(io);
}

SCENARIO(park_one_polling) {
  world_open(world, (uvs_options_t){.threads = 2});
  pass_stuck_io(world, io_open(world, 0));
  release_and_close(world);
}

/* No thread is really parked. */
SCENARIO(park_all_polling) {
  io_t* second;

  world_open(world, (uvs_options_t){.threads = 2});
  second = io_open(world, 1);
  pass_stuck_io(world, io_open(world, 0));
  io_close(second);
  release_and_close(world);
}

/* Nor can the pool's timer be left to the thread that will get stuck. */
SCENARIO(park_polling_timer) {
  io_t* second;
  io_t* first;

  world_open(world, (uvs_options_t){.threads = 2});
  second = io_open(world, 1);
  first = io_open(world, 0);
  /* So that the other is just going back to its poll. */
  post_and_wait(second->worker, &world->b, probe_run);
  schedule(world->pool, &world->a, 9);
  uv_async_send(&first->handle);
  latch_wait(&world->a.ran);
  io_close(first);
  io_close(second);
  release_and_close(world);
}

/* The only thread is stuck already, so the pool must add one. Had it got stuck
 * later, that would be for the watchdog, which is off here. */
SCENARIO(park_polling_grows) {
  io_t* io;

  world_open(world, (uvs_options_t){.threads = 1, .max_threads = 2});
  io = io_open(world, 0);
  uv_async_send(&io->handle);
  latch_wait(&io->callback.ran);
  post_and_wait(world->pool, &world->a, probe_run);
  io_close(io);
  release_and_close(world);
}
