/* One scheduler's life, with every feature used once. Any call may be refused;
 * whatever is accepted must call back exactly once. */
#ifndef TEST_FAULTS_SCENARIO_H
#define TEST_FAULTS_SCENARIO_H

#include <uv.h>

enum { FIXED_THREADS, ELASTIC_THREADS, OWN_HOST, SETUPS };

/* Runs on fx.loop. Returns how many calls and callbacks reported a shortage.
 * That is `shortage`, or UV_ESRCH for want of a thread; any other error fails
 * the test. */
int scenario_run(int setup, int shortage);

#endif
