/* Runs one libuv program on a plain loop and on a private one, and compares
 * the logs of its callbacks:
 *
 *   TEST_EACH(name, SCRIPT_STARTS) {
 *     script_compare((script_t){.set_up = start, .drive = drive}, _i);
 *   }
 *
 * The log also has "check" after a poll phase that logged something, and
 * "prepare" in the first prepare phase after any entry. Passes in which nothing
 * happens leave no entry, because a plain loop may make those too. */
#ifndef TEST_SUPPORT_SCRIPT_H
#define TEST_SUPPORT_SCRIPT_H

#include "support/fixture.h"

/* Where the program is set up on the private loop. */
enum { FROM_HOOK, FROM_TASK, SCRIPT_STARTS };

typedef struct {
  /* On the loop's thread. It runs once for each loop. */
  void (*set_up)(uv_loop_t* loop);
  /* On the test's thread, as the world outside the loop. May be NULL. */
  void (*drive)(void);
  /* Leave "prepare" and "check" out, if the clock decides where they fall. */
  int no_phases;
} script_t;

void script_compare(script_t script, int start);

/* These three are for the loop's thread. */
PRINTF(1, 2) void script_log(const char* format, ...);
/* Ends the program, whose handles must be closed by now. */
void script_end(void);
/* Closes the program's last handle, logs that, and ends the program. */
void script_close_last(void* handle);

/* From `drive`: waits for the next such entry, and for the prepare phase after
 * it. What `drive` does next therefore reaches the loop in a poll phase. */
void script_await(const char* entry);

#endif
