/* A server whose compressions wait for the test's leave. */
#ifndef TEST_EXAMPLES_GATE_H
#define TEST_EXAMPLES_GATE_H

#include "gate_events.h"
#include "server.h"

void gated_server_start(int setup);
/* As those of server.h. The counts are then final. */
void gated_server_finish(void);
void gated_server_await_exit(void);

/* How often it has been reported so far. */
int gate_count(int event);

/* A held compression may be holding up a loop or a file read. So while the
 * server shows no progress towards `condition`, let them go one by one. */
#define TRICKLE_UNTIL(condition) REPEAT_UNTIL(condition, gate_trickle())
void gate_trickle(void);

/* For good. */
void gate_open(void);

#endif
