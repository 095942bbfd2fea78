/* uvsched-run: its command line, and what the program inherits. */
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uvsched.h>

#include "preload/support/run.h"

TEST(it_prints_its_help_and_version) {
  char version[64];

  snprintf(version, sizeof(version), "uvsched-run %s\n", uvs_version_string());
  REQUIRE_PRINTS(version, UVSCHED_RUN, "--version");
  EXPECT_RUN(0, "--metrics-file PATH", UVSCHED_RUN, "--help");
}

TEST(help_that_cannot_be_written_is_an_error) {
  EXPECT_RUN(125,
             "cannot write: No space left",
             "/bin/sh",
             "-c",
             "exec \"$0\" --help >/dev/full",
             UVSCHED_RUN);
}

TEST(a_bad_option_is_status_2_and_one_line) {
  static const char* const cases[][2] = {
      {"--work-threads=0", "--work-threads '0': not a number from 1 to 1024"},
      {"--fs-threads=1025", "not a number from 1 to 1024"},
      {"--dns-threads=4x", "not a number"},
      {"--dns-threads=", "not a number"},
      {"--fs-threads=1\n2", "'1?2'"},
      {"--slow-ms=-1", "not a number from 1 to 86400000"},
      {"--slow-ms=99999999999999999999", "not a number"},
      {"--metrics-file=", "not the name of a file"},
      {"--metrics-file=a/", "not the name of a file"},
      {"--metrics-file=.", "not a regular file"},
      {"--metrics-file=fifo", "not a regular file"},
      {"--metrics-file=fifo/a", "Not a directory"},
      {"--metrics-file=none/a", "No such file or directory"},
      {"--metrics-file=%s", "only p or % may follow"},
      {"--metrics-file=a%", "only p or % may follow"},
      {"--trace=none/a", "No such file or directory"},
      {"--stacks=1", "unknown option '--stacks=1'"},
      {"--colour", "unknown option '--colour'"},
      {"--help=1", "unknown option '--help=1'"},
      {"-xy", "unknown option '-xy'"}};
  char long_option[6000] = "--metrics-file=";

  site_create_empty();
  REQUIRE_OK(mkfifo("fifo", 0600));
  for (int i = 0; i < COUNT_OF(cases); i++) {
    outcome_t outcome = RUN(UVSCHED_RUN, cases[i][0], USER, "sync");

    REQUIRE_HOLDS(outcome.text, cases[i][1]);
    REQUIRE_EQ(count_lines(outcome.text), 1);
    REQUIRE_EQ(outcome.status, 2);
  }
  memset(strchr(long_option, '\0'), 'a', 5000);
  REQUIRE_EQ(RUN(UVSCHED_RUN, long_option, USER).status, 2);
  EXPECT_RUN(2, "--slow-ms needs a value", UVSCHED_RUN, "--slow-ms");
  EXPECT_RUN(2, "no program", UVSCHED_RUN, "--slow-ms", "1");
  EXPECT_RUN(2, "no program", UVSCHED_RUN, "--");
  EXPECT_RUN(2, "no program", UVSCHED_RUN);
  site_remove();
}

TEST(a_program_that_cannot_run_has_the_shells_status) {
  EXPECT_RUN(127, "cannot run no-such-program", UVSCHED_RUN, "no-such-program");
  EXPECT_RUN(126, "cannot run /: Permission denied", UVSCHED_RUN, "/");
}

TEST(a_program_without_libuv_is_untouched) {
  outcome_t alone;
  outcome_t launched;
  sigset_t mask;
  char pid[32];

  site_create_empty();
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR1);
  REQUIRE_OK(sigprocmask(SIG_BLOCK, &mask, NULL));
  REQUIRE(signal(SIGUSR2, SIG_IGN) != SIG_ERR);
  REQUIRE_OK(setenv("UVSCHED_FS_THREADS", "bad", 1));

  alone = RUN(BYSTANDER, "describe", "--help", "", "a b");
  launched = RUN(UVSCHED_RUN,
                 "--metrics-file=m",
                 UVSCHED_RUN,
                 "--slow-ms",
                 "1",
                 "--",
                 BYSTANDER,
                 "describe",
                 "--help",
                 "",
                 "a b");

  snprintf(pid, sizeof(pid), "pid %d\n", (int) launched.pid);
  REQUIRE_OK(strncmp(launched.text, pid, strlen(pid)));
  ck_assert_str_eq(strchr(launched.text, '\n'), strchr(alone.text, '\n'));
  REQUIRE_HOLDS(launched.text, "libuv 0\n");
  REQUIRE(strstr(launched.text, "uvsched") == NULL);
  REQUIRE_EQ(launched.status, 7);
  REQUIRE(access("m", F_OK) != 0);
  site_remove();
}

TEST(another_preload_still_sees_its_calls) {
  outcome_t outcome;

  site_create_empty();
  /* LD_PRELOAD could not hold a space in the build's path. */
  REQUIRE_OK(symlink(WRAPPER, "wrapper.so"));
  REQUIRE_OK(setenv("LD_PRELOAD", "./wrapper.so", 1));
  outcome = RUN(UVSCHED_RUN, USER, "stuck", "stat");
  REQUIRE_HOLDS(outcome.text, "wrapped fi");
  REQUIRE_HOLDS(outcome.text, "stuck\nstat\n");
  REQUIRE_OK(outcome.status);
  site_remove();
}

TEST(it_finds_its_library_wherever_the_two_are_moved) {
  site_create_empty();
  REQUIRE_OK(mkdir("a b", 0700));
  REQUIRE_PRINTS("", "/bin/cp", UVSCHED_RUN, "a b");
  EXPECT_RUN(125, "preload.so: No such file", "a b/uvsched-run", USER);

  REQUIRE_PRINTS("", "/bin/cp", PRELOAD, "a b");
  REQUIRE_OK(symlink("a b/uvsched-run", "link"));
  REQUIRE_PRINTS("stuck\nstat\n", "./link", USER, "stuck", "stat");

  REQUIRE_OK(rename("a b", "a:b"));
  EXPECT_RUN(125, "takes no ':'", "a:b/uvsched-run", USER);
  site_remove();
}
