/* A node's state, which belongs to its own thread unless noted.
 *
 * Callbacks only record what happened. Before each poll, pump() in node.c sends
 * whatever that calls for, which also gathers acknowledgements into batches.
 *
 *   session.c  connects, logs in, and starts over after a fault
 *   intake.c   reads new entries and claims idle ones, while there is room
 *   job.c      runs each as a task, and decides its outcome
 *   outcome.c  tells the server of outcomes, and of jobs that still run
 *   add.c      adds entries
 *   close.c    drains it all, and leaves the group
 */
#ifndef UVS_REDIS_NODE_H
#define UVS_REDIS_NODE_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "redis/wire.h"
#include "uvsched.h"

/* The consumer that holds a job between its attempts. Nothing renews its
 * entries, so they go to whichever node looks first once they are idle. */
#define UVS__REDIS_NOBODY "uvsched:retry"

enum {
  UVS__REDIS_MAX_STREAMS = 256,
  UVS__REDIS_MAX_CLAIMS = 256, /* in one command */
  UVS__REDIS_MAX_BATCH = 1024, /* entries in any other */
  UVS__REDIS_ID_SIZE = 42      /* two 64-bit numbers, a dash and a NUL */
};

typedef struct {
  uvs_redis_t* node;
  const char* name;
  const char* dead_letter;
  int32_t priority;
  bool sweep_due; /* look for idle entries before the next read */
} uvs__redis_source_t;

/* An idle entry that the node is trying to claim. */
typedef struct {
  char id[UVS__REDIS_ID_SIZE];
  uint32_t deliveries;
  bool orphaned; /* a silent node's, rather than one that waits for a retry */
} uvs__redis_candidate_t;

typedef struct {
  bool busy;    /* its one request is out */
  bool stopped; /* by a close, or by the executor */
  size_t asked; /* entries */
  size_t rounds;
  size_t first;   /* the place in `order` where this round began */
  size_t drained; /* sources that it has found empty */
  uvs__redis_source_t* order[UVS__REDIS_MAX_STREAMS]; /* by priority */
  uvs__redis_candidate_t candidates[UVS__REDIS_MAX_CLAIMS];
  size_t candidate_count;
} uvs__redis_intake_t;

typedef enum {
  UVS__REDIS_DOWN,
  UVS__REDIS_GREETING,
  UVS__REDIS_JOINING,
  UVS__REDIS_UP
} uvs__redis_state_t;

typedef struct {
  uvs__redis_state_t state;
  uvs__redis_wire_t main;
  uvs__redis_wire_t blocking; /* a read that waits holds up its connection */
  uvs__redis_fault_t fault;   /* of either, and not yet acted on */
  uvs__redis_fault_t outage;  /* why it is not up */
  uv_timer_t retry;
  uint64_t backoff_ms;
  uint64_t up_since;
} uvs__redis_session_t;

typedef struct {
  uvs_task_t task;   /* the closer's until it is posted */
  uint64_t grace_ms; /* likewise */
  uv_timer_t timer;
  uvs_promise_t* promise;
  uvs_future_t* future;
  enum { UVS__REDIS_OPEN, UVS__REDIS_DRAINING, UVS__REDIS_LEAVING } stage;
  bool overdue;
  int status;
} uvs__redis_closing_t;

typedef enum {
  UVS__REDIS_SUCCEEDED,
  UVS__REDIS_CLAIMED,
  UVS__REDIS_RETRIED,
  UVS__REDIS_DEAD_LETTERED,
  UVS__REDIS_IN_FLIGHT,
  UVS__REDIS_CONNECTED,
  UVS__REDIS_METERS
} uvs__redis_meter_t;

typedef TAILQ_HEAD(uvs__redis_jobs_s, uvs__redis_job_s) uvs__redis_jobs_t;
typedef TAILQ_HEAD(uvs__redis_adds_s, uvs__redis_add_s) uvs__redis_adds_t;

struct uvs_redis_s {
  /* Constant once it is open, for any thread to read. */
  uvs_redis_options_t options; /* with the defaults, and without `streams` */
  char* strings;               /* all that the options and sources point to */
  uvs_sched_t* sched;
  uvs_executor_t* executor; /* `loop` */
  uvs_future_t* ready;
  char consumer[UV_MAXHOSTNAMESIZE + 40];
  uint64_t tick_ms;

  /* For any thread to write. */
  _Atomic(int32_t) adds; /* accepted and not yet settled */
  atomic_bool close_called;

  uv_loop_t loop;
  uv_prepare_t pump;
  uv_timer_t tick;
  uvs_promise_t* ready_promise;
  uvs_meter_t* meters[UVS__REDIS_METERS];
  uvs__redis_session_t session;
  uvs__redis_intake_t intake;
  uvs__redis_closing_t closing;

  size_t in_flight;
  uvs__redis_jobs_t running; /* that many */
  uvs__redis_jobs_t ended;   /* the server has yet to be told */
  uvs__redis_jobs_t told;    /* and to answer */
  uvs__redis_adds_t unsent;
  uvs__redis_adds_t sent;
  size_t sent_bytes;

  uvs__redis_source_t sources[];
};

#endif
