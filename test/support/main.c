/* The main() of every test program. It must never use libuv's global pool:
 * Check ends each forked test with exit(), which would then crash. */
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>

enum { TEST_TIMEOUT_S = 90 };

static Suite* suite;

void test_register(const TTest* test, int count) {
  TCase* tcase = tcase_create(test->name);

  if (suite == NULL)
    suite = suite_create(program_invocation_short_name);
  tcase_set_timeout(tcase, TEST_TIMEOUT_S);
  tcase_add_loop_test(tcase, test, 0, count);
  suite_add_tcase(suite, tcase);
}

void test_fail(const char* file, int line, const char* what) {
  ck_abort_msg("%s:%d: failed: %s", file, line, what);
  abort();
}

void test_fail_eq(const char* file,
                  int line,
                  const char* what,
                  long long actual,
                  long long expected) {
  ck_abort_msg(
      "%s:%d: %s is %lld, not %lld", file, line, what, actual, expected);
  abort();
}

int main(void) {
  SRunner* runner = srunner_create(suite);
  int passed;

  srunner_run_all(runner, CK_ENV);
  passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
  srunner_free(runner);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
