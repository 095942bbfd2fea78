#include "support/script.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/kinds.h"

enum { LOG_SIZE = 1024 };

static script_t program;
static uv_thread_t loop_thread;
static uv_prepare_t prepare;
static uv_check_t check;
static atomic_int ended;

static char entries[LOG_SIZE];
static size_t length;
static size_t length_at_prepare;
static size_t length_awaited;

void script_log(const char* format, ...) {
  uv_thread_t self = uv_thread_self();
  char entry[128];
  va_list args;

  REQUIRE(uv_thread_equal(&self, &loop_thread));
  va_start(args, format);
  vsnprintf(entry, sizeof(entry), format, args);
  va_end(args);

  support_lock();
  length +=
      (size_t) snprintf(entries + length, LOG_SIZE - length, "[%s]", entry);
  REQUIRE(length < LOG_SIZE);
  support_unlock();
}

static void log_phase(const char* phase) {
  if (length != length_at_prepare && !program.no_phases)
    script_log("%s", phase);
}

static void on_prepare(uv_prepare_t* handle) {
  (void) handle;
  log_phase("prepare");
  support_lock();
  length_at_prepare = length;
  support_unlock();
}

static void on_check(uv_check_t* handle) {
  (void) handle;
  log_phase("check");
}

static int consume(const char* bracketed) {
  const char* at;
  int found;

  support_lock();
  at = strstr(entries + length_awaited, bracketed);
  found = at != NULL && (size_t) (at - entries) < length_at_prepare;
  if (found)
    length_awaited = (size_t) (at - entries) + strlen(bracketed);
  support_unlock();
  return found;
}

void script_await(const char* entry) {
  const uint64_t start = uv_hrtime();
  char bracketed[128];

  snprintf(bracketed, sizeof(bracketed), "[%s]", entry);
  while (!consume(bracketed)) {
    if (ms_since(start) > DEADLINE_MS)
      ck_abort_msg("no prepare phase after %s in %s", bracketed, entries);
    wait_pause(start);
  }
}

static void count_ended(uv_handle_t* handle) {
  (void) handle;
  ended++;
}

void script_end(void) {
  uv_close((uv_handle_t*) &prepare, count_ended);
  uv_close((uv_handle_t*) &check, count_ended);
}

static void on_last_closed(uv_handle_t* handle) {
  script_log("%s closed", uv_handle_type_name(handle->type));
  script_end();
}

void script_close_last(void* handle) {
  uv_close(handle, on_last_closed);
}

static void set_up(uv_loop_t* loop) {
  loop_thread = uv_thread_self();
  REQUIRE_OK(uv_prepare_init(loop, &prepare));
  REQUIRE_OK(uv_prepare_start(&prepare, on_prepare));
  uv_unref((uv_handle_t*) &prepare);
  REQUIRE_OK(uv_check_init(loop, &check));
  REQUIRE_OK(uv_check_start(&check, on_check));
  uv_unref((uv_handle_t*) &check);
  program.set_up(loop);
  script_log("set up");
}

static void run_plain_loop(void* arg) {
  uv_loop_t loop;

  (void) arg;
  REQUIRE_OK(uv_loop_init(&loop));
  set_up(&loop);
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(&loop));
}

static int set_up_in_hook(uv_loop_t* loop, int index, void* data) {
  (void) index;
  (void) data;
  set_up(loop);
  return 0;
}

static void set_up_in_task(void* arg) {
  (void) arg;
  set_up(uvs_current_loop());
}

static void drive_to_the_end(void) {
  if (program.drive != NULL) {
    script_await("set up");
    program.drive();
  }
  WAIT_UNTIL(ended == 2);
}

static void take_log(char* to) {
  memcpy(to, entries, LOG_SIZE);
  entries[0] = '\0';
  length = length_at_prepare = length_awaited = 0;
  ended = 0;
}

void script_compare(script_t script, int start) {
  char on_plain_loop[LOG_SIZE];
  char on_private_loop[LOG_SIZE];
  uv_thread_t thread;

  program = script;
  thread = thread_start(run_plain_loop, NULL);
  drive_to_the_end();
  thread_join(thread);
  take_log(on_plain_loop);

  fixture_start((uvs_options_t){
      .threads = 1,
      .on_thread_start = start == FROM_HOOK ? set_up_in_hook : NULL});
  if (start == FROM_TASK)
    call_on(uvs_worker(fx.sched, 0), set_up_in_task, NULL);
  drive_to_the_end();
  fixture_finish();
  take_log(on_private_loop);

  REQUIRE_EQ(recorded(UVS_EVENT_LEAKED_HANDLE).count, 0);
  ck_assert_str_eq(on_private_loop, on_plain_loop);
}
