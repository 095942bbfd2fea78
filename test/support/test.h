/* Defining tests. A test file includes this, or "support/fixture.h", and holds
 * nothing but helpers and
 *
 *   TEST(name) { ... }
 *   TEST_EACH(name, count) { ... }   run with _i = 0, 1, ..., count - 1
 *
 * A count of 0 skips a test, for a platform that lacks what it is about.
 *
 * Each runs in a process of its own, so static variables start out zeroed.
 * CK_RUN_CASE=name runs just one, and CK_FORK=no suits a debugger. */
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include <check.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define WITH_ASAN 1
#else
#define WITH_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define WITH_TSAN 1
#else
#define WITH_TSAN 0
#endif

#define COUNT_OF(array) ((int) (sizeof(array) / sizeof((array)[0])))

#define TEST(name) TEST_EACH(name, 1)

#define TEST_EACH(name, count)                                          \
  static void test_##name(int _i);                                      \
  __attribute__((constructor)) static void register_##name(void) {      \
    static const TTest test = {#name, test_##name, __FILE__, __LINE__}; \
    test_register(&test, count);                                        \
  }                                                                     \
  static void test_##name(int _i __attribute__((unused)))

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

void test_register(const TTest* test, int count);
__attribute__((noreturn)) void test_fail(const char* file,
                                         int line,
                                         const char* what);
__attribute__((noreturn)) void test_fail_eq(const char* file,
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
