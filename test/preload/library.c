/* libuvsched-preload.so, in a program that uses libuv. The steps that follow
 * the program's name are those of support/user.c. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/support/run.h"
#include "support/fixture.h"
#include "support/trace.h"

#define EXECUTED "scheduler_task_executed_total"

static const char* read_file(const char* path) {
  static char text[1 << 17];
  FILE* file = fopen(path, "r");

  text[0] = '\0';
  if (file != NULL) {
    text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
    fclose(file);
  }
  return text;
}

/* The sum of that counter over the pools. */
static long executed(const char* path) {
  const char* line = read_file(path);
  long sum = 0;

  while ((line = strstr(line + (*line != '\0'), "\n" EXECUTED "{")) != NULL)
    sum += strtol(strchr(line, '}') + 1, NULL, 10);
  return sum;
}

/* Starts a program whose step "input" lasts until `*input` is closed. */
static child_t start_with_input(const char* const* argv, int* input) {
  child_t child;
  int ends[2];

  REQUIRE_OK(pipe2(ends, O_CLOEXEC));
  child = child_start(argv, ends[0], -1);
  close(ends[0]);
  *input = ends[1];
  return child;
}

TEST(stuck_opens_hold_up_neither_a_stat_nor_the_exit) {
  site_create_empty();
  REQUIRE_PRINTS("stuck\nstat\n", UVSCHED_RUN, USER, "stuck", "stat");
  site_remove();
}

TEST(the_environment_alone_will_do) {
  site_create_empty();
  REQUIRE_OK(symlink(PRELOAD, "preload.so"));
  REQUIRE_OK(setenv("LD_PRELOAD", "./preload.so", 1));
  REQUIRE_OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  REQUIRE_OK(setenv("UVSCHED_WORK_THREADS", "7", 1));
  REQUIRE_OK(setenv("UVSCHED_METRICS_FILE", "m", 1));
  REQUIRE_OK(setenv("UVSCHED_SLOW_MS", "", 1));
  REQUIRE_PRINTS("meet\nchdir\n", USER, "meet", "chdir");
  REQUIRE(executed("m") > 0);
  site_remove();
}

TEST(a_bad_variable_is_reported_and_left_out) {
  REQUIRE_OK(setenv("UVSCHED_FS_THREADS", "many", 1));
  REQUIRE_PRINTS(
      "uvsched: warning: ignoring UVSCHED_FS_THREADS=many: not a number from 1 "
      "to 1024\nstat\nstat\n",
      UVSCHED_RUN,
      USER,
      "stat",
      "stat");
}

TEST(a_synchronous_call_starts_no_thread) {
  const outcome_t alone = RUN(USER, "sync", "threads");

  REQUIRE_PRINTS(alone.text, UVSCHED_RUN, USER, "sync", "threads");
}

TEST(work_may_take_over_a_loop_that_has_requests) {
  REQUIRE_PRINTS("handover\n", USER, "handover");
  REQUIRE_PRINTS("handover\n", UVSCHED_RUN, USER, "handover");
}

/* Loaded this late, the preload would search the program's strings after
 * AddressSanitizer has poisoned the gaps between them. */
#ifndef __SANITIZE_ADDRESS__
static void do_nothing(uv_work_t* req) {
  (void) req;
}

static void count_answer(uv_work_t* req, int status) {
  REQUIRE_OK(status);
  ++*(int*) req->data;
}

/* The preload has one copy of uvsched, and this program links another. */
TEST(a_request_keeps_alive_a_loop_that_another_copy_lets_go) {
  void* preload = dlopen(PRELOAD, RTLD_NOW);
  int (*queue_work)(uv_loop_t*, uv_work_t*, uv_work_cb, uv_after_work_cb);
  int answers = 0;
  uv_work_t req = {.data = &answers};

  REQUIRE(preload != NULL);
  *(void**) &queue_work = dlsym(preload, "uv_queue_work");
  fixture_start((uvs_options_t){.threads = 1});
  uvs_sched_hold_host(fx.sched, 1);
  REQUIRE_OK(queue_work(fx.loop, &req, do_nothing, count_answer));
  uvs_sched_hold_host(fx.sched, 0);

  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(answers, 1);
  fixture_finish();
}
#endif

TEST(a_libuv_that_a_plugin_loads_is_found) {
  site_create_empty();
  REQUIRE_PRINTS("stat\nstat\n",
                 UVSCHED_RUN,
                 "--metrics-file=m",
                 BYSTANDER,
                 "load",
                 PLUGIN,
                 "stat");
  REQUIRE(executed("m") > 0);
  /* With no request, libuv is unloaded with the plugin. */
  REQUIRE_PRINTS(
      "chdir\nchdir\n", UVSCHED_RUN, BYSTANDER, "load", PLUGIN, "chdir");
  site_remove();
}

TEST(two_threads_may_make_the_first_call_while_a_plugin_loads) {
  REQUIRE_PRINTS("0\n0\n0\n0\n", UVSCHED_RUN, BYSTANDER, "load", EAGER);
  REQUIRE_PRINTS(
      "0\n0\n0\n0\n", UVSCHED_RUN, "--stacks", BYSTANDER, "load", EAGER);
}

/* A bundle that brings its own libc starts its programs so. */
TEST(exit_leaves_work_behind_if_the_dynamic_linker_is_the_command) {
  Dl_info linker;

  /* NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives it as a number */
  REQUIRE(dladdr((const void*) getauxval(AT_BASE), &linker) != 0);
  REQUIRE_PRINTS("endless\n", UVSCHED_RUN, USER, "endless");
  /* LeakSanitizer would not know the linker, and report what that allocates. */
  REQUIRE_OK(setenv("LSAN_OPTIONS", "detect_leaks=0", 1));
  REQUIRE_PRINTS("endless\n", UVSCHED_RUN, linker.dli_fname, USER, "endless");
}

TEST(a_call_of_uv_library_shutdown_waits_as_libuvs_does) {
  const char* const expected = "work has ended\nshutdown\n";

  site_create_empty();
  REQUIRE_PRINTS(expected, USER, "shutdown");
  REQUIRE_PRINTS(expected, UVSCHED_RUN, "--metrics-file=m", USER, "shutdown");
  REQUIRE_HOLDS(read_file("m"), EXECUTED);
  site_remove();
}

TEST(but_it_leaves_a_stuck_file_call_behind) {
  site_create_empty();
  REQUIRE_PRINTS("stuck\nwork has ended\nshutdown\n",
                 UVSCHED_RUN,
                 USER,
                 "stuck",
                 "shutdown");
  site_remove();
}

TEST(a_stuck_open_is_reported_by_its_path) {
  char line[1024];
  child_t child;
  int input;

  site_create_empty();
  child = start_with_input(ARGV(UVSCHED_RUN,
                                "--slow-ms=10",
                                "--fs-threads=1",
                                USER,
                                "stuck",
                                "input"),
                           &input);
  do
    REQUIRE(fgets(line, sizeof(line), child.output) != NULL);
  while (strcmp(line, "stuck\n") == 0);

  REQUIRE_HOLDS(line, "uvsched: warning: ");
  REQUIRE_HOLDS(line, "uv_fs_open on \"fi\\x0afo %s\" for ");
  REQUIRE_HOLDS(line, "% CPU) [tid ");
  REQUIRE_HOLDS(line, ", function note_answer (preload_user+0x");
  REQUIRE_HOLDS(line, "]\n");
  REQUIRE(strstr(line, "stack") == NULL);
  close(input);
  REQUIRE_OK(child_finish(child));
  site_remove();
}

static void read_line_with(child_t child, const char* part, char line[4096]) {
  do
    REQUIRE(fgets(line, 4096, child.output) != NULL);
  while (strstr(line, part) == NULL);
}

TEST(stacks_alone_turns_reports_on_and_they_end_at_the_programs_function) {
  char line[4096];
  int input;
  child_t child = start_with_input(
      ARGV(UVSCHED_RUN, "--stacks", USER, "endless", "input"), &input);

  read_line_with(child, "running uv_queue_work", line);
  REQUIRE_HOLDS(line, ", stack ");
  REQUIRE_HOLDS(strrchr(line, '<'), "< work_for_ever (preload_user+0x");
  close(input);
  REQUIRE_OK(child_finish(child));
}

/* The program's handler would end it with a status. */
TEST(a_program_that_uses_the_signal_keeps_it_and_gets_no_stacks) {
  char line[4096];
  int input;
  child_t child = start_with_input(ARGV(UVSCHED_RUN,
                                        "--stacks",
                                        "--slow-ms=10",
                                        USER,
                                        "sigurg",
                                        "endless",
                                        "input"),
                                   &input);

  read_line_with(child, "no stacks, as the program uses SIGURG", line);
  read_line_with(child, "function work_for_ever (", line);
  REQUIRE(strstr(line, "stack") == NULL);
  close(input);
  REQUIRE_OK(child_finish(child));
}

TEST(a_trace_is_written_at_exit_though_requests_are_stuck) {
  site_create_empty();
  REQUIRE_PRINTS("stuck\nstat\n",
                 UVSCHED_RUN,
                 "--trace=trace.json",
                 USER,
                 "stuck",
                 "stat");
  REQUIRE_JSON(read_file("trace.json"),
               "well_formed, one(\"uv_fs_stat\").args.finished,"
               "one(\"done: uv_fs_stat\").flow_in");
  site_remove();
}

TEST(a_trace_that_cannot_be_written_is_reported) {
  char line[4096];
  child_t child;
  int input;

  site_create_empty();
  REQUIRE_OK(mkdir("gone", 0700));
  child = start_with_input(
      ARGV(UVSCHED_RUN, "--trace=gone/trace.json", USER, "stat", "input"),
      &input);
  read_line_with(child, "stat", line);
  REQUIRE_OK(rmdir("gone"));
  close(input);

  read_line_with(child, "cannot write ", line);
  REQUIRE_HOLDS(line, "/gone/trace.json: No such file or directory");
  REQUIRE_OK(child_finish(child));
  site_remove();
}

static ino_t inode_of(const char* path) {
  struct stat info;

  return stat(path, &info) == 0 ? info.st_ino : 0;
}

TEST(the_metrics_file_is_replaced_while_the_program_runs) {
  char path[64];
  child_t child;
  ino_t first;
  int input;
  int held;

  site_create_empty();
  REQUIRE_OK(mkdir("100%p", 0700));
  REQUIRE_OK(chdir("100%p"));
  child = start_with_input(
      ARGV(UVSCHED_RUN, "--metrics-file=%p%%", USER, "chdir", "stat", "input"),
      &input);
  snprintf(path, sizeof(path), "%d%%", (int) child.pid);

  /* An open file keeps its inode from being used again. */
  WAIT_UNTIL((held = open(path, O_RDONLY)) >= 0);
  first = inode_of(path);
  WAIT_UNTIL(inode_of(path) != first && executed(path) == 1);

  close(held);
  close(input);
  REQUIRE_OK(child_finish(child));
  REQUIRE_OK(unlink(path));
  /* No temporary file is left. */
  REQUIRE_OK(rmdir("../100%p"));
  site_remove();
}

TEST(a_metrics_file_that_cannot_be_written_is_reported_once) {
  char line[1024];
  child_t child;
  int input;

  site_create_empty();
  child = start_with_input(
      ARGV(UVSCHED_RUN, "--metrics-file=m", USER, "stat", "input"), &input);
  WAIT_UNTIL(unlink("m") == 0 && mkdir("m", 0700) == 0);
  do
    REQUIRE(fgets(line, sizeof(line), child.output) != NULL);
  while (strcmp(line, "stat\n") == 0);
  REQUIRE_HOLDS(line, "/m: Is a directory");

  close(input);
  while (fgets(line, sizeof(line), child.output) != NULL)
    REQUIRE(strstr(line, "uvsched") == NULL);
  REQUIRE_OK(child_finish(child));
  site_remove();
}

/* ThreadSanitizer does not let the child of a process with threads start one.
 */
#ifndef __SANITIZE_THREAD__
TEST(a_forked_child_gets_pools_and_a_file_of_its_own) {
  char parent_file[32];
  char child_file[32];
  child_t parent;
  int input;

  /* A leak checker would fail the child for the memory of the threads that it
   * lacks. */
  REQUIRE_OK(setenv("LSAN_OPTIONS", "detect_leaks=0", 1));
  site_create_empty();
  parent = start_with_input(ARGV(UVSCHED_RUN,
                                 "--metrics-file=%p",
                                 USER,
                                 "stat",
                                 "input",
                                 "fork",
                                 "stat"),
                            &input);
  snprintf(parent_file, sizeof(parent_file), "%d", (int) parent.pid);
  /* AddressSanitizer's allocator does not survive a fork while the first
   * write is using it. */
  WAIT_UNTIL(inode_of(parent_file) != 0);
  close(input);

  REQUIRE_EQ(fscanf(parent.output, "stat input child %31s", child_file), 1);
  REQUIRE_OK(child_finish(parent));
  REQUIRE_HOLDS(read_file(child_file), EXECUTED);
  REQUIRE_HOLDS(read_file(parent_file), EXECUTED);
  site_remove();
}

TEST(a_forked_child_that_makes_no_request_writes_no_trace) {
  char file[32];
  outcome_t outcome;

  REQUIRE_OK(setenv("LSAN_OPTIONS", "detect_leaks=0", 1));
  site_create_empty();
  outcome = RUN(UVSCHED_RUN, "--trace=%p", USER, "stat", "fork");
  REQUIRE_OK(outcome.status);
  REQUIRE_EQ(sscanf(outcome.text, "stat child %31s", file), 1);
  REQUIRE(access(file, F_OK) != 0);

  snprintf(file, sizeof(file), "%d", (int) outcome.pid);
  REQUIRE_HOLDS(read_file(file), "uv_fs_stat");
  site_remove();
}
#endif
