/* A thread that comes back after it was abandoned calls no hook of a service,
 * whichever of them it was stuck in. */
#include "support/abandon.h"

enum { IN_ON_START, IN_CYCLE, IN_ON_ERROR, IN_ON_DROP, IN_ON_EXIT, PLACES };

static int stuck_in;

/* These are never freed, and the pointers tell the leak checkers so. */
static uvs_service_t* service;
static uvs_future_t* stopped;
static uvs_future_t* continued;

static void enter(int place) {
  if (place == stuck_in)
    get_stuck();
  else
    note_user_code();
}

static int on_start(void* data) {
  (void) data;
  enter(IN_ON_START);
  return 0;
}

static int fail_cycle(uvs_cycle_t* cycle, void* data) {
  (void) cycle;
  (void) data;
  enter(IN_CYCLE);
  return stuck_in > IN_ON_ERROR ? UVS_CYCLE_STOP : UV_EIO;
}

static void on_error(int status, int consumer, void* data) {
  (void) status;
  (void) consumer;
  (void) data;
  enter(IN_ON_ERROR);
}

static void on_drop(uvs_item_t* item, int status, void* data) {
  (void) item;
  (void) status;
  (void) data;
  enter(IN_ON_DROP);
}

static void on_service_exit(int status, void* data) {
  (void) status;
  (void) data;
  enter(IN_ON_EXIT);
}

static int on_stopped(uvs_future_t* self, uvs_future_t* source, void* arg) {
  (void) self;
  (void) source;
  (void) arg;
  note_user_code();
  return 0;
}

TEST_EACH(it_calls_no_further_hook, (2 * PLACES)) {
  static uvs_item_t items[3];

  stuck_in = _i / 2;
  abandon_start();
  REQUIRE_OK(uvs_service_create(
      &service,
      &(uvs_service_options_t){.executor = executor_of_kind(_i % 2),
                               .queue_capacity = COUNT_OF(items),
                               .cycle = fail_cycle,
                               .on_start = on_start,
                               .on_error = on_error,
                               .on_drop = on_drop,
                               .on_exit = on_service_exit}));
  for (int i = 0; i < COUNT_OF(items); i++)
    REQUIRE_OK(uvs_service_push(service, &items[i]));
  REQUIRE_OK(uvs_service_start(service));
  REQUIRE_OK(uvs_service_when_stopped(service, &stopped));
  REQUIRE_OK(uvs_future_then(&continued, stopped, fx.pool, on_stopped, NULL));
  abandon_finish();
}
