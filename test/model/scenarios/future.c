/* Settling against chaining and cancelling: a future has one outcome, and each
 * continuation is called once, after it and in turn. */

#include "scenarios/world.h"

enum { ANSWER = 42 };

/* The value is on the heap, so it must be published, and freed exactly once. */
static void* new_value(void) {
  int* value = malloc(sizeof(*value));

  *value = ANSWER;
  return value;
}

static void check_outcome(const uvs_future_t* future) {
  int status = uvs_future_status(future);
  const int* value = uvs_future_value(future);

  MODEL_ASSERT(status == 0 ? *value == ANSWER
                           : status == UV_ECANCELED && value == NULL);
}

/* Passes the source's outcome on. */
static int continue_with(uvs_future_t* self, uvs_future_t* source, void* arg) {
  probe_t* probe = arg;

  check_outcome(source);
  probe->status = uvs_future_status(source);
  if (probe->status == 0)
    uvs_future_set_value(self, new_value(), free);
  probe_run(&probe->task);
  return uvs_future_status(source);
}

static int continue_after_a(uvs_future_t* self,
                            uvs_future_t* source,
                            void* arg) {
  MODEL_ASSERT(((probe_t*) arg)->world->a.runs == 1);
  return continue_with(self, source, arg);
}

static uvs_future_t* then(uvs_future_t* source,
                          probe_t* probe,
                          uvs_then_cb cb) {
  uvs_future_t* next;

  probe->accepted++;
  MODEL_ASSERT(uvs_future_then(&next, source, probe->world->pool, cb, probe) ==
               0);
  return next;
}

static uvs_future_t* open_with_promise(world_t* world, int32_t threads) {
  uvs_future_t* future;

  MODEL_ASSERT(uvs_promise_create(&world->promise, &future) == 0);
  world_open(world, (uvs_options_t){.threads = threads});
  return future;
}

/* The result goes to `d.status`. */
static void settle(void* arg) {
  world_t* world = arg;

  world->d.status = uvs_promise_settle(world->promise, 0, new_value(), free);
  uvs_promise_release(world->promise);
}

/* Two continuations join one future's queue as it settles. */
SCENARIO(future_then) {
  uvs_future_t* future = open_with_promise(world, 2);

  client_start(world, settle);
  uvs_future_release(then(future, &world->a, continue_with));
  uvs_future_release(then(future, &world->b, continue_after_a));
  uvs_future_release(future);
  latch_wait(&world->b.ran);
  client_join(world);
  world_close(world);
}

/* The second's source settles on the pool too, so it needs no deferred task. */
SCENARIO(future_chain) {
  uvs_future_t* future = open_with_promise(world, 1);
  uvs_future_t* first = then(future, &world->a, continue_with);

  settle(world);
  uvs_future_release(then(first, &world->b, continue_after_a));
  uvs_future_release(first);
  uvs_future_release(future);
  latch_wait(&world->b.ran);
  world_close(world);
}

/* A thread that only reads the status takes no lock. */
SCENARIO(future_poll) {
  uvs_future_t* future = open_with_promise(world, 1);

  client_start(world, settle);
  while (uvs_future_status(future) == UVS_PENDING)
    model_yield();
  check_outcome(future);
  uvs_future_release(future);
  client_join(world);
  world_close(world);
}

/* The shutdown ends the continuation's deferred task as its turn comes. */
SCENARIO(future_then_close) {
  uvs_future_t* future = open_with_promise(world, 1);

  uvs_future_release(then(future, &world->a, continue_with));
  uvs_future_release(future);
  client_start(world, settle);
  world_begin_close(world, UVS_FOREVER);
  world_finish_close(world);
  client_join(world);
  MODEL_ASSERT(world->a.runs == 1 && world->a.status == 0);
}

/* The cancel comes through the continuation, which lets go of its source as it
 * ends. Either the settler wins or the cancel does, and all see the same. */
SCENARIO(future_cancel) {
  uvs_future_t* future = open_with_promise(world, 1);
  uvs_future_t* next = then(future, &world->a, continue_with);
  int err;

  uvs_future_release(future);
  client_start(world, settle);
  err = uvs_future_cancel(next);
  uvs_future_release(next);
  latch_wait(&world->a.ran);
  client_join(world);

  if (world->d.status == 0)
    MODEL_ASSERT(world->a.status == 0 && (err == 0 || err == UV_EALREADY));
  else
    MODEL_ASSERT(world->a.status == UV_ECANCELED && err == 0 &&
                 world->d.status == UV_EALREADY);
  world_close(world);
}

static int produce(uvs_future_t* self, void* arg) {
  probe_t* probe = arg;

  probe_run(&probe->task);
  MODEL_ASSERT(uvs_future_status(self) == UVS_PENDING);
  uvs_future_set_value(self, new_value(), free);
  return 0;
}

/* A function either never starts, or settles its future itself. */
SCENARIO(future_cancel_run) {
  uvs_future_t* future;

  world_open(world, (uvs_options_t){.threads = 1});
  MODEL_ASSERT(uvs_future_run(&future, world->pool, produce, &world->b) == 0);
  uvs_future_release(then(future, &world->a, continue_with));
  uvs_future_cancel(future);
  uvs_future_release(future);
  uv_run(&world->host, UV_RUN_DEFAULT);
  latch_wait(&world->a.ran);

  MODEL_ASSERT(world->b.runs == (world->a.status == 0));
  world->b.accepted = world->b.runs;
  world_close(world);
}
