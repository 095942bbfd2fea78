/* A scheduler: a crew, and what it takes to create and close one. */
#ifndef UVS_SCHED_SCHED_H
#define UVS_SCHED_SCHED_H

#include "exec/crew.h"
#include "uvsched/sched.h"
#include "watch/watchdog.h"

/* Who has asked for the close. */
typedef enum {
  UVS__NOT_CLOSING,
  UVS__CLOSING,        /* uvs_sched_close() */
  UVS__DESTROYING,     /* uvs_sched_destroy(), which is waiting */
  UVS__DESTROY_PAUSED, /* which has returned UV_EBUSY */
} uvs__closer_t;

struct uvs_sched_s {
  uvs__crew_t crew;
  uvs__link_t instance; /* see instances.h */
  int32_t ordinal;      /* among the instances of its name */
  bool shared;
  _Atomic(uvs__closer_t) closer;

  uvs__watchdog_t watchdog;
  uvs__lock_t sink_lock;
  uvs_sink_cb sink;
  void* sink_arg;

  /* For the host thread. */
  bool host_held;
  bool closing;
  bool terminated;
  uv_timer_t timer; /* for the next of these three */
  uint64_t abort_at;
  uint64_t stragglers_at;
  uint64_t give_up_at;
  uvs_close_cb close_cb;
  void* close_arg;

  /* With UVS_OWN_HOST. */
  uv_loop_t own_loop;
  uv_thread_t own_thread;
  uvs__job_t destroy_chore;
  uint64_t destroy_grace_ms;
  bool own_loop_ended; /* under the crew's mutex */

  char name[];
};

static inline uvs_sched_t* uvs__sched_of(uvs__crew_t* crew) {
  return UVS__CONTAINER_OF(crew, uvs_sched_t, crew);
}

static inline bool uvs__sched_on_host(uvs_sched_t* sched) {
  return uvs__loop_is_mine(&sched->crew.host.executor);
}

int uvs__sched_create(uvs_sched_t** sched,
                      const uvs_options_t* options,
                      bool shared);

#endif
