/* A node's state. Each part has one file that writes it, on the node's own
 * thread unless noted. A file calls only those below it here:
 *
 *   node.c      starts the thread, and calls the rest before each poll
 *   close.c     drains it all
 *   session.c   finds the server, connects, and starts over after an error
 *   group.c     joins and leaves the consumer group
 *   reader.c    reads new entries, while there is room
 *   claim.c     claims idle entries: retries, and the jobs of dead nodes
 *   delivery.c  makes jobs of the entries that those two bring
 *   lease.c     keeps this node's entries from turning idle
 *   outcome.c   tells the server how each job ended
 *   producer.c  adds entries, for the program and as dead letters
 *   job.c       runs each job as a task
 *   report.c    events and metrics
 *   pending.c   the commands for the list of pending entries
 *   config.c    copies the options, which options.c has checked
 *   client/     connections, with no knowledge of jobs
 *
 * A node that runs jobs has three connections, so that nothing large holds up a
 * renewal: `reading` brings entries, the producer's carries adds, and `control`
 * has the short commands. */
#ifndef UVS_REDIS_NODE_H
#define UVS_REDIS_NODE_H

#include "redis/claim.h"
#include "redis/close.h"
#include "redis/config.h"
#include "redis/job.h"
#include "redis/lease.h"
#include "redis/producer.h"
#include "redis/reader.h"
#include "redis/report.h"
#include "redis/session.h"
#include "uvsched.h"

struct uvs_redis_s {
  /* Constant once it is open, for any thread to read. */
  uvs__redis_config_t config;
  uvs_sched_t* sched;
  uvs_executor_t* executor; /* `loop` */
  uvs_future_t* ready;
  uvs_promise_t* ready_promise;
  uvs__redis_meters_t meters;

  uv_loop_t loop;
  uv_prepare_t step;
  uv_timer_t tick;
  uvs__redis_resolver_t resolver;
  uvs__redis_tls_t tls;
  uvs__redis_network_t network;
  uvs__redis_connection_t control;
  uvs__redis_connection_t reading;

  uvs__redis_closing_t closing;
  uvs__redis_session_t session;
  uvs__redis_reader_t reader;
  uvs__redis_claims_t claims;
  uvs__redis_leases_t leases;
  uvs__redis_producer_t producer;
  uvs__redis_jobs_t jobs;

  uvs__redis_stream_t streams[];
};

#endif
