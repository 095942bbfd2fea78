/* Defining tests. A test file includes this, or "support/fixture.h", and holds
 * nothing but helpers and
 *
 *   TEST(name) { ... }
 *   TEST_EACH(name, count) { ... }   run with _i = 0, 1, ..., count - 1
 *
 * A count of 0 skips a test, for a system that lacks what it is about: see
 * capabilities.h. Where it would not compile either, write SKIP(name, needs) in
 * the #else. Where tests try several ways and the system lacks one, SKIP names
 * that way. The program prints each skip, and ends with its totals.
 *
 * Each runs in a process of its own, so static variables start out zeroed.
 * CK_RUN_CASE=name runs just one, and CK_FORK=no suits a debugger. */
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include <check.h>

#include "support/capabilities.h"

#define COUNT_OF(array) ((int) (sizeof(array) / sizeof((array)[0])))

#define TEST(name) TEST_EACH(name, 1)

#define TEST_EACH(name, count)                                          \
  static void test_##name(int _i);                                      \
  AT_START(register_##name) {                                           \
    static const TTest test = {#name, test_##name, __FILE__, __LINE__}; \
    test_register(&test, count, #count);                                \
  }                                                                     \
  static void test_##name(int _i UNUSED)

#define SKIP(name, needs)                                        \
  AT_START(register_##name) {                                    \
    static const TTest test = {#name, NULL, __FILE__, __LINE__}; \
    if (!(needs))                                                \
      test_register(&test, 0, #needs);                           \
  }

/* A passing ck_assert takes a lock and writes to a file, which is slow and
 * hides races from ThreadSanitizer. These do nothing unless they fail, so they
 * also suit hot loops, callbacks and other threads. */
#define REQUIRE(condition) \
  ((condition) ? (void) 0 : test_fail(__FILE__, __LINE__, #condition))
#define REQUIRE_EQ(actual, expected)    \
  test_require_eq(__FILE__,             \
                  __LINE__,             \
                  #actual,              \
                  (long long) (actual), \
                  (long long) (expected))
#define REQUIRE_OK(call) REQUIRE_EQ(call, 0)

void test_register(const TTest* test, int count, const char* needs);
NORETURN void test_fail(const char* file, int line, const char* what);
NORETURN void test_fail_eq(const char* file,
                           int line,
                           const char* what,
                           long long actual,
                           long long expected);

static inline void test_require_eq(const char* file,
                                   int line,
                                   const char* what,
                                   long long actual,
                                   long long expected) {
  if (actual != expected)
    test_fail_eq(file, line, what, actual, expected);
}

#endif
