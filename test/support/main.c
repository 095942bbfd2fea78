/* The main() of every test program. It must never use libuv's global pool:
 * Check ends each forked test with exit(), which would then crash. */
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/process.h"

enum { TEST_TIMEOUT_S = 90, MOST_TESTS = 256 };

static struct {
  const TTest* test;
  int count;
  const char* needs;
} tests[MOST_TESTS];
static int test_count;

static int passed;
static int failed;
static int skipped;

void test_register(const TTest* test, int count, const char* needs) {
  if (test_count == MOST_TESTS)
    abort();

  tests[test_count].test = test;
  tests[test_count].count = count;
  tests[test_count++].needs = needs;
}

void test_fail(const char* file, int line, const char* what) {
  /* Without a fork, Check would jump to the stack of the main thread. */
  if (!HAS_FORK) {
    printf("%s:%d: failed: %s\n", file, line, what);
    fflush(stdout);
    _Exit(EXIT_FAILURE);
  }
  ck_abort_msg("%s:%d: failed: %s", file, line, what);
  abort();
}

void test_fail_eq(const char* file,
                  int line,
                  const char* what,
                  long long actual,
                  long long expected) {
  char text[1024];

  snprintf(text, sizeof(text), "%s is %lld, not %lld", what, actual, expected);
  test_fail(file, line, text);
}

static void run_with_check(const TTest* test, int from, int to) {
  TCase* tcase = tcase_create(test->name);
  Suite* suite = suite_create(test->name);
  SRunner* runner = srunner_create(suite);

  tcase_set_timeout(tcase, TEST_TIMEOUT_S);
  tcase_add_loop_test(tcase, test, from, to);
  suite_add_tcase(suite, tcase);
  fflush(stdout);
  srunner_run_all(runner, CK_SILENT);
  if (srunner_ntests_failed(runner) > 0)
    srunner_print(runner, CK_NORMAL);

  failed += srunner_ntests_failed(runner);
  passed += srunner_ntests_run(runner) - srunner_ntests_failed(runner);
  srunner_free(runner);
}

/* Where Check cannot fork, the program starts itself for each run. */
static void run_in_new_processes(int index) {
  for (int i = 0; i < tests[index].count; i++) {
    int64_t status = run_self(tests[index].test->name, i, TEST_TIMEOUT_S);

    if (status != 0)
      printf("FAILED %s, run %d: status %#llx\n",
             tests[index].test->name,
             i,
             (long long) status);
    fflush(stdout);
    failed += status != 0;
    passed += status == 0;
  }
}

/* PROGRAM [TEST RUN] */
int main(int argc, char** argv) {
  const char* only = argc == 3 ? argv[1] : getenv("CK_RUN_CASE");

  for (int i = 0; i < test_count; i++) {
    const TTest* test = tests[i].test;

    if (only != NULL && strcmp(only, test->name) != 0)
      continue;

    if (argc == 3) {
      int run = (int) strtol(argv[2], NULL, 10);

      run_with_check(test, run, run + 1);
    } else if (tests[i].count == 0) {
      printf("skipped %s: it needs %s\n", test->name, tests[i].needs);
      skipped++;
    } else if (HAS_FORK) {
      run_with_check(test, 0, tests[i].count);
    } else {
      run_in_new_processes(i);
    }
  }

  if (argc != 3)
    printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
  return failed == 0 && passed + skipped > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
