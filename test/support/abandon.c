#include "support/abandon.h"

static latch_t gate;
static atomic_int stuck;
static atomic_int exited;
static atomic_int calls;

static void note_exit(void* value) {
  (void) value;
  exited = 1;
}

void abandon_start_with(uvs_options_t options) {
  options.threads = 2;
  options.give_up_ms = 20;
  fixture_start(options);
}

void abandon_start(void) {
  abandon_start_with((uvs_options_t){0});
}

void note_user_code(void) {
  calls++;
}

void get_stuck(void) {
  note_user_code();
  if (atomic_exchange(&stuck, 1))
    return;

  at_thread_exit(note_exit, NULL);
  latch_wait(&gate);
}

void abandon_finish(void) {
  int calls_at_close;

  RUN_UNTIL(stuck);
  if (!fx.closing)
    fixture_close(0);
  RUN_UNTIL(fx.closed);
  REQUIRE_EQ(fx.close_status, UV_ETIMEDOUT);
  calls_at_close = calls;

  latch_open(&gate);
  RUN_UNTIL(exited);
  fx.close_status = 0;
  fixture_finish();
  REQUIRE_EQ(calls - calls_at_close, 0);
}
