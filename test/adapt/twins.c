/* libuv is the specification: each scenario of the script in twins/ must print
 * the same on libuv's pool as in each of the three ways to leave it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/process.h"
#include "support/system.h"

static const char* const scenarios[] = {"files",
                                        "directories",
                                        "failures",
                                        "bad_arguments",
                                        "lookups",
                                        "work",
                                        "cancel",
                                        "loops"};

/* What the script prints in an empty directory, for free(). Where there is a
 * shell, `command` starts it. */
static char* transcript(char* command, char* script, int scenario, char* mode) {
  enum { MOST_BYTES = 1 << 16, TIMEOUT_S = 60, SHELL_ARGS = 4 };
  char* args[] = {"/bin/sh",
                  "-c",
                  command,
                  "sh",
                  script,
                  (char*) scenarios[scenario],
                  mode,
                  NULL};
  char* text = calloc(1, MOST_BYTES);
  FILE* output = tmpfile();
  int64_t status;
  size_t size;
  uv_fs_t req;

  REQUIRE(text != NULL && output != NULL);
  REQUIRE_OK(uv_fs_realpath(NULL, &req, script, NULL));
  args[SHELL_ARGS] = req.ptr;
  enter_temporary_directory();
  status = run_program(
      HAS_POSIX ? args : args + SHELL_ARGS, -1, fileno(output), TIMEOUT_S);
  leave_temporary_directory();
  uv_fs_req_cleanup(&req);

  rewind(output);
  size = fread(text, 1, MOST_BYTES - 1, output);
  fclose(output);
  ck_assert_msg(status == 0,
                "%s %s failed: %s",
                script,
                scenarios[scenario],
                text + (size > 2000 ? size - 2000 : 0));
  return text;
}

static void require_same_lines(const char* expected, const char* actual) {
  while (*expected != '\0' || *actual != '\0') {
    size_t length = strcspn(expected, "\n");

    ck_assert_msg(strncmp(expected, actual, length + 1) == 0,
                  "with libuv:\n%.300s\nwith uvsched:\n%.300s",
                  expected,
                  actual);
    expected += length + 1;
    actual += length + 1;
  }
}

#define SCRIPT " $TEST_LAUNCHER \"$@\""

static void compare(char* command, char* script, int scenario) {
  char* expected;
  char* actual;

  /* One thread can be blocked. What io_uring has taken cannot be cancelled. */
  shrink_libuv_pool();
  REQUIRE_OK(uv_os_setenv("UV_USE_IO_URING", "0"));
  expected = transcript("exec" SCRIPT, SCRIPT_PLAIN, scenario, NULL);
  actual = transcript(command, script, scenario, "isolated");

  REQUIRE(strstr(expected, "\nloop closed: ok") != NULL);
  require_same_lines(expected, actual);
  free(expected);
  free(actual);
}

TEST_EACH(one_more_argument, COUNT_OF(scenarios)) {
  compare("exec" SCRIPT, SCRIPT_TWINS, _i);
}

TEST_EACH(the_redirect_header, COUNT_OF(scenarios)) {
  compare("exec" SCRIPT, SCRIPT_REDIRECTED, _i);
}

#if HAS_LAUNCHER
TEST_EACH(the_launcher, COUNT_OF(scenarios)) {
  REQUIRE_OK(uv_os_setenv("RUN", UVSCHED_RUN));
  compare(
      "exec \"$RUN\" --fs-threads 1 --dns-threads 1" SCRIPT, SCRIPT_PLAIN, _i);
}
#else
SKIP(the_launcher, HAS_LAUNCHER)
#endif
