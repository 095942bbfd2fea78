/* One executor of each kind, for a TEST_EACH(name, KINDS) on the fixture. */
#ifndef TEST_SUPPORT_KINDS_H
#define TEST_SUPPORT_KINDS_H

#include "support/fixture.h"

enum {
  ON_POOL,
  ON_SERIAL,
  ON_LIMITED, /* to one task at a time */
  ON_WORKER,
  ON_HOST,
  ON_ATTACHED, /* a loop on a thread of its own */
  KINDS,

  /* Shorter counts, which stop before the kind they name. */
  SHARED_KINDS = ON_WORKER,     /* any private thread runs them */
  PRIVATE_KINDS = ON_HOST,      /* private threads run them */
  SCHEDULER_KINDS = ON_ATTACHED /* they end with the scheduler */
};

/* One at a time, after fixture_start(). */
uvs_executor_t* kind_open(int kind);
/* Closes it, if it is of a kind that can be closed. */
void kind_close(void);
/* kind_close(), then fixture_finish(). */
void kind_finish(void);

/* Calls `function` in a task on `executor`, running the host loop meanwhile. */
void call_on(uvs_executor_t* executor, uv_thread_cb function, void* arg);

#endif
