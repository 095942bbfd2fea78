#include "run.h"

#include <unistd.h>

outcome_t run(const char* const* argv) {
  child_t child = child_start(argv, STDIN_FILENO, -1);
  outcome_t outcome = {.pid = child.pid};

  REQUIRE(fread(outcome.text, 1, sizeof(outcome.text), child.output) <
          sizeof(outcome.text));
  outcome.status = child_finish(child);
  return outcome;
}

int count_lines(const char* text) {
  int count = 0;

  for (; *text != '\0'; text++)
    count += *text == '\n';
  return count;
}
