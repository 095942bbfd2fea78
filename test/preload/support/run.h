/* Running a program, and reading all that it prints. */
#ifndef TEST_PRELOAD_RUN_H
#define TEST_PRELOAD_RUN_H

#include <stdlib.h>
#include <string.h>

#include "examples/support/child.h"
#include "examples/support/site.h"
#include "support/wait.h"

typedef struct {
  pid_t pid;
  int status;
  char text[8192]; /* standard output and standard error */
} outcome_t;

#define ARGV(...) ((const char* const[]){__VA_ARGS__, NULL})
#define RUN(...) run(ARGV(__VA_ARGS__))

outcome_t run(const char* const* argv);

/* It must succeed, and print exactly `expected`. */
#define REQUIRE_PRINTS(expected, ...)            \
  do {                                           \
    const outcome_t outcome_ = RUN(__VA_ARGS__); \
    ck_assert_str_eq(outcome_.text, expected);   \
    REQUIRE_OK(outcome_.status);                 \
  } while (0)

#define REQUIRE_HOLDS(text, part) \
  ck_assert_msg(strstr(text, part) != NULL, "no \"%s\" in: %.999s", part, text)

int count_lines(const char* text);

#endif
