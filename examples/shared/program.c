#include "shared/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

void fail(const char* action, const char* object, const char* why) {
  fprintf(stderr, "%s: cannot %s %s: %s\n", program_name, action, object, why);
  _Exit(1); /* exit() would wait for libuv's pool. */
}

void check(int err, const char* action, const char* object) {
  if (err < 0)
    fail(action, object, uv_strerror(err));
}

void* allocated(void* memory) {
  if (memory == NULL)
    fail("allocate", "memory", uv_strerror(UV_ENOMEM));
  return memory;
}

void refuse(const char* problem, const char* text) {
  fprintf(stderr, "%s: %s: %s\n%s", program_name, problem, text, program_usage);
  exit(2);
}

int parse_number(const char* text, const char* what, int min, int max) {
  char problem[80];
  char* end;
  long number = strtol(text, &end, 10);

  if (end != text && *end == '\0' && number >= min && number <= max)
    return (int) number;
  snprintf(problem, sizeof(problem), "not %s from %d to %d", what, min, max);
  refuse(problem, text);
}
