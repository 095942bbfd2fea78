/* Running a program. It dies with the test. */
#ifndef TEST_EXAMPLES_CHILD_H
#define TEST_EXAMPLES_CHILD_H

#include <stdio.h>
#include <sys/types.h>

typedef struct {
  pid_t pid;
  FILE* output; /* its stdout */
} child_t;

/* `argv` ends with NULL. The program gets `input` and `errors` as its stdin and
 * stderr; -1 makes stderr a part of its output. */
child_t child_start(const char* const* argv, int input, int errors);
/* Its exit status. It must not have been killed. */
int child_finish(child_t child);

/* Run it to its end: it must exit with `status`, having printed `text`. */
void expect_run(const char* const* argv, int status, const char* text);
#define EXPECT_RUN(status, text, ...) \
  expect_run((const char* const[]){__VA_ARGS__, NULL}, status, text)

#endif
