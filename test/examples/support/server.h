/* The file server, on a new site and a free port. */
#ifndef TEST_EXAMPLES_SERVER_H
#define TEST_EXAMPLES_SERVER_H

#include "child.h"
#include "site.h"
#include "support/wait.h"

/* For TEST_EACH(name, SETUPS). */
enum { INLINE, THREADPOOL, ISOLATED, MOVED, MOVED_HEAVY, SETUPS };

typedef struct {
  child_t child;
  int port;
} server_t;

extern server_t server;

/* Any server. The first line that it prints is `greeting` and its port. */
void server_launch(const char* const* argv, int input, const char* greeting);

void server_start(int setup);
void server_start_program(const char* program, int setup, int input);

/* Waits until it has let go of every connection and file. */
void server_await_idle(void);
/* It must exit with status 0. Removes the site. */
void server_await_exit(void);
/* Both of these, with a SIGTERM between them. */
void server_finish(void);

#endif
