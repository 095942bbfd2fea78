/* A scheduler: a runtime, and what it takes to create and close one. Each part
 * is written by the file of its name, and the rest by create.c. */
#ifndef UVS_SCHED_SCHED_H
#define UVS_SCHED_SCHED_H

#include "metrics/meter.h"
#include "runtime/runtime.h"
#include "uvsched/sched.h"
#include "watch/watchdog.h"

/* Who has asked for the close. */
typedef enum {
  UVS__NOT_CLOSING,
  UVS__CLOSING,       /* uvs_sched_close() */
  UVS__DESTROYING,    /* uvs_sched_destroy(), which is waiting */
  UVS__DESTROY_PAUSED /* which has returned UV_EBUSY */
} uvs__closer_t;

/* For the host thread, but for `closer`. */
typedef struct {
  _Atomic(uvs__closer_t) closer;
  bool begun;
  uvs_close_cb cb;
  void* arg;
  uvs__job_t on_aborted;
  uvs__job_t on_terminated;
  uvs__loop_timer_t timer; /* for the next of these four */
  uint64_t abort_at;
  uint64_t stragglers_at;
  uint64_t give_up_at;
  uint64_t join_at; /* in real time */
} uvs__close_t;

typedef struct {
  uvs__job_t on_advanced; /* for the host */
  _Atomic(bool) queued;   /* sequentially consistent, as the clock is */
} uvs__advance_t;

/* Under the registry's lock. */
typedef struct {
  uvs__link_t link;
  uvs__hash_entry_t entry;
  int32_t ordinal; /* among the instances of its name */
} uvs__instance_t;

typedef struct {
  uvs__spinlock_t lock;
  uvs_sink_cb cb;
  void* arg;
} uvs__sink_t;

typedef struct uvs__own_host_s uvs__own_host_t;

struct uvs_sched_s {
  uvs__runtime_t runtime;
  uvs__watchdog_t watchdog;
  uvs__close_t close;
  uvs__advance_t advance;
  uvs__instance_t instance;
  uvs__sink_t sink;
  uvs__meters_t meters;
  uvs__own_host_t* own_host; /* or NULL */
  bool shared;               /* the whole process's: no user may close it */
  char name[];
};

static inline uvs_sched_t* uvs__sched_of(uvs__engine_t* engine) {
  return UVS__CONTAINER_OF(engine, uvs_sched_t, runtime.engine);
}

static inline uvs__engine_t* uvs__engine_of(uvs_sched_t* sched) {
  return &sched->runtime.engine;
}

/* For a call that acts on a scheduler's threads. */
static inline int uvs__sched_check(uvs_sched_t* sched) {
  if (sched == NULL)
    return UV_EINVAL;
  return uvs__engine_inherited(uvs__engine_of(sched)) ? UV_ESHUTDOWN : 0;
}

/* For one that ends them. */
static inline int uvs__sched_check_closable(uvs_sched_t* sched) {
  return sched != NULL && sched->shared ? UV_EPERM : uvs__sched_check(sched);
}

/* What only the library's own schedulers can have. */
typedef struct {
  bool shared;
  bool loops_on_demand; /* see engine/config.h for these two */
  int32_t most_unblocked;
} uvs__sched_traits_t;

int uvs__sched_create(uvs_sched_t** sched,
                      const uvs_options_t* options,
                      uvs__sched_traits_t traits);

#endif
