/* The part of process.h that libuv makes the same everywhere. The rest is in
 * posix/ and windows/. */
#include "support/process.h"

#include <stdio.h>

#include "support/test.h"

static void count_handle(uv_handle_t* handle, void* count) {
  (void) handle;
  ++*(int*) count;
}

int count_handles(uv_loop_t* loop) {
  int count = 0;

  uv_walk(loop, count_handle, &count);
  return count;
}

static void note_exit(uv_process_t* process, int64_t status, int signum) {
  *(int64_t*) process->loop->data = signum != 0 ? -signum : status;
  uv_close((uv_handle_t*) process, NULL);
  uv_close(process->data, NULL);
}

static void end_child(uv_timer_t* timer) {
  printf("It has run out of time.\n");
  uv_process_kill(timer->data, SIGTERM);
}

int64_t run_program(char** args, uv_file input, uv_file output, int timeout_s) {
  uv_stdio_container_t stdio[] = {
      {.flags = input != -1 ? UV_INHERIT_FD : UV_IGNORE, .data.fd = input},
      {.flags = output != -1 ? UV_INHERIT_FD : UV_IGNORE, .data.fd = output},
      {.flags = UV_INHERIT_FD, .data.fd = 2}};
  const uv_process_options_t options = {.file = args[0],
                                        .args = args,
                                        .exit_cb = note_exit,
                                        .stdio = stdio,
                                        .stdio_count = COUNT_OF(stdio)};
  int64_t status = 0;
  uv_process_t process;
  uv_timer_t timer;
  uv_loop_t loop;

  REQUIRE_OK(uv_loop_init(&loop));
  REQUIRE_OK(uv_timer_init(&loop, &timer));
  REQUIRE_OK(uv_timer_start(&timer, end_child, (uint64_t) timeout_s * 1000, 0));
  REQUIRE_OK(uv_spawn(&loop, &process, &options));
  loop.data = &status;
  timer.data = &process;
  process.data = &timer;
  uv_run(&loop, UV_RUN_DEFAULT);
  REQUIRE_OK(uv_loop_close(&loop));
  return status;
}

int64_t run_self(const char* test, int run, int timeout_s) {
  char path[1024];
  char number[16];
  size_t size = sizeof(path);

  REQUIRE_OK(uv_exepath(path, &size));
  snprintf(number, sizeof(number), "%d", run);
  return run_program(
      (char*[]){path, (char*) test, number, NULL}, -1, 1, timeout_s);
}
