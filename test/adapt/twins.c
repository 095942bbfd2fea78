/* libuv is the specification: each scenario of the script in twins/ must print
 * the same on libuv's pool as in each of the three ways to leave it. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "examples/support/child.h"
#include "examples/support/site.h"
#include "support/test.h"

static const char* const scenarios[] = {"files",
                                        "directories",
                                        "failures",
                                        "bad_arguments",
                                        "lookups",
                                        "work",
                                        "cancel",
                                        "loops"};

/* What the shell command prints in an empty directory, for free(). */
static char* transcript(const char* command,
                        const char* script,
                        const char* scenario,
                        const char* directory) {
  const char* const argv[] = {
      "/bin/sh", "-c", command, script, scenario, directory, NULL};
  child_t child = child_start(argv, STDIN_FILENO, -1);
  char* text = NULL;
  size_t size = 0;

  REQUIRE(getdelim(&text, &size, '\0', child.output) > 0);
  ck_assert_msg(child_finish(child) == 0,
                "%s %s failed: %s",
                script,
                scenario,
                text + (strlen(text) > 2000 ? strlen(text) - 2000 : 0));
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

#define ENTER "mkdir \"$2\" && cd \"$2\" && exec "
#define SCRIPT " $TEST_LAUNCHER \"$0\" \"$1\""

static void compare(const char* command, const char* script, int scenario) {
  char* expected;
  char* actual;

  /* One thread can be blocked. What io_uring has taken cannot be cancelled. */
  REQUIRE_OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  REQUIRE_OK(setenv("UV_USE_IO_URING", "0", 1));
  site_create_empty();
  expected = transcript(ENTER SCRIPT, SCRIPT_PLAIN, scenarios[scenario], "1");
  actual = transcript(command, script, scenarios[scenario], "2");
  site_remove();

  REQUIRE(strstr(expected, "\nloop closed: ok\n") != NULL);
  require_same_lines(expected, actual);
  free(expected);
  free(actual);
}

TEST_EACH(one_more_argument, COUNT_OF(scenarios)) {
  compare(ENTER SCRIPT " isolated", SCRIPT_TWINS, _i);
}

TEST_EACH(the_redirect_header, COUNT_OF(scenarios)) {
  compare(ENTER SCRIPT " isolated", SCRIPT_REDIRECTED, _i);
}

#ifdef UVSCHED_RUN
TEST_EACH(the_launcher, COUNT_OF(scenarios)) {
  REQUIRE_OK(setenv("RUN", UVSCHED_RUN, 1));
  compare(ENTER "\"$RUN\" --fs-threads 1 --dns-threads 1" SCRIPT " isolated",
          SCRIPT_PLAIN,
          _i);
}
#endif
