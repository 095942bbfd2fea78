/* A call that stays stuck in read(), and the reports about it. */
#ifndef TEST_SUPPORT_STUCK_H
#define TEST_SUPPORT_STUCK_H

#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"

static uv_file stuck_pipe[2];
static atomic_int stuck_calls;
static _Atomic(uint64_t) stuck_thread_id; /* of the latest */

/* The watchdog is impatient. */
static inline void stuck_start(uvs_options_t options) {
  REQUIRE_OK(uv_pipe(stuck_pipe, 0, 0));
  options.watchdog_interval_ms = 2;
  options.task_timeout_ms = 10;
  fixture_start(options);
}

/* A read that a signal ended would fail the test. */
NOINLINE UNUSED static void get_stuck(void) {
  char byte;

  stuck_thread_id = own_thread_id();
  stuck_calls++;
  REQUIRE_EQ(file_read(stuck_pipe[0], &byte, 1), 0);
}

static inline void stuck_release(void) {
  file_close(stuck_pipe[1]);
}

static inline int holds(const char* text, const char* part) {
  return strstr(text, part) != NULL;
}

static inline int report_says(int kind, const char* part) {
  recorded_event_t event = recorded(kind);

  return holds(event.message, part);
}

/* The kernel sees the calls of an emulator, and not those of its program. */
static inline int has_own_system_calls(void) {
  const char* launcher = getenv("TEST_LAUNCHER");

  return REPORTS_SYSTEM_CALLS && (launcher == NULL || *launcher == '\0');
}

/* A report may also come before the thread has reached the call. */
static inline int reported_in_read(int kind) {
  return has_own_system_calls() ? report_says(kind, ", system call read")
                                : stuck_calls > 0 && recorded(kind).count > 0;
}

#endif
