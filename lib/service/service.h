/* A service's insides. Each part is written by the file of its name, under the
 * service's mutex, which is never held around the user's code.
 *
 *   FRESH --start--> RUNNING --stop--> DRAINING --stop--> HALTING
 *     |                 ^     \___________ the last consumer ends
 *    stop             start                       |
 *     +------------> STOPPED <---after on_exit--- ENDING
 *
 * A consumer that has not ended always has one request out: a deferred task
 * whose `done` is on the service's executor, or its work in libuv's pool. That
 * `done` comes whatever happens to the executor, and the last one ends the run.
 *
 * Nothing tells a consumer what to do. It works that out from the state below,
 * and whoever changes the state wakes it to look again. */
#ifndef UVS_SERVICE_SERVICE_H
#define UVS_SERVICE_SERVICE_H

#include "base/levels.h"
#include "base/monitor.h"
#include "base/refs.h"
#include "engine/backlog.h"
#include "future/future.h"
#include "service/pace.h"

typedef enum {
  UVS__SERVICE_FRESH,
  UVS__SERVICE_RUNNING,
  UVS__SERVICE_DRAINING, /* from here on, pushes are refused */
  UVS__SERVICE_HALTING,
  UVS__SERVICE_ENDING,
  UVS__SERVICE_STOPPED
} uvs__service_phase_t;

typedef struct {
  uvs__service_phase_t phase;
  uvs_executor_t* executor; /* of the consumers: the user's, or the loop's */
  int status;               /* of this run, or the last */
  bool start_hook_called;
  bool paused;
} uvs__service_run_t;

typedef struct {
  uvs__list_t items[UVS__LEVELS];
  uint64_t depth;
  uint64_t pushed, rejected, dropped;
} uvs__service_queue_t;

typedef struct {
  int32_t live;   /* that have not ended */
  int32_t active; /* in a cycle now */
  uint64_t cycles, errors;
} uvs__consumers_t;

typedef enum {
  UVS__WAIT_FOR_ROOM,
  UVS__WAIT_FOR_PAUSE,
  UVS__WAIT_FOR_STOP,
  UVS__SERVICE_WAITS
} uvs__service_wait_t;

typedef struct {
  uvs__list_t promises[UVS__SERVICE_WAITS];
} uvs__service_waiters_t;

typedef struct uvs__lag_probe_s uvs__lag_probe_t;

typedef struct {
  uvs__lag_probe_t* probe; /* or NULL */
  uvs__pace_t pace;
  uint64_t last_us;
} uvs__service_lag_t;

typedef enum {
  UVS__STEP_NONE,
  UVS__STEP_START_HOOK,
  UVS__STEP_CYCLE
} uvs__step_t;

typedef struct uvs__await_s uvs__await_t;

/* What a cycle did, and what it asked for. */
typedef struct {
  uint64_t began, ended;
  uint64_t sleep_ms;
  bool drains; /* it began during a drain */
  bool sleeps;
  bool hurries;
  bool took_items;
} uvs__cycle_log_t;

/* A consumer. While `armed` it belongs to the service's mutex; otherwise to
 * whoever runs its step, apart from `woken` and `armed`. */
struct uvs_cycle_s {
  uvs_service_t* service;
  uvs_task_t task;
  uv_work_t work;
  int index;
  uint64_t context; /* of the thread that started the service */

  bool armed;
  bool woken;
  bool quits;
  uint64_t due; /* of the armed task */

  uvs__step_t step; /* the one that is running, or has just run */
  int result;
  uvs__cycle_log_t last;

  uvs_future_t* awaited;
  uvs__await_t* await; /* valid while `awaited` is pending */

  uint64_t rests_until; /* back-off and pacing, which no wake cuts short */
  uint64_t backoff_ms;
  uvs__rest_t rest;
};

struct uvs_service_s {
  uvs_service_options_t options; /* with the defaults filled in */
  uv_thread_t creator;
  uvs__refs_t refs;       /* user, run, probe, awaits and blocked pushers */
  uvs__monitor_t monitor; /* pushers wait on it for room */

  uvs__service_run_t run;
  uvs__service_queue_t queue;
  uvs__service_waiters_t waiters;
  uvs__service_lag_t lag;
  uvs__consumers_t consumers;
  uvs__backlog_source_t metrics;
  uvs_cycle_t cycles[];
};

static inline void uvs__service_lock(uvs_service_t* service) {
  uvs__monitor_lock(&service->monitor);
}

/* For a section that changes nothing that a waiter waits for. */
static inline void uvs__service_unlock(uvs_service_t* service) {
  if (service->metrics.backlog != NULL)
    uvs__backlog_report(
        &service->metrics,
        (uint64_t[UVS__BACKLOG_VALUES]){
            [UVS__BACKLOG_DEPTH] = service->queue.depth,
            [UVS__BACKLOG_ACTIVE] = (uint64_t) service->consumers.active,
            [UVS__BACKLOG_RUNS] = service->consumers.cycles,
            [UVS__BACKLOG_REJECTED] = service->queue.rejected,
            [UVS__BACKLOG_ERRORS] = service->consumers.errors,
            [UVS__BACKLOG_DROPPED] = service->queue.dropped});
  uvs__monitor_unlock(&service->monitor);
}

static inline bool uvs__service_accepts(const uvs_service_t* service) {
  return service->run.phase <= UVS__SERVICE_RUNNING;
}

/* For a service on libuv's pool: whether the calling thread created it, or has
 * since been seen to run its loop. */
bool uvs__service_on_own_loop(const uvs_service_t* service);

/* All of these need the mutex. */

/* waiters.c */

int uvs__service_add_waiter(uvs_service_t* service,
                            uvs__service_wait_t wait,
                            uvs_future_t** future);
/* Both unlock, and settle the futures whose wait is over. The first leaves it
 * to the caller to finish `worklist`. */
void uvs__service_publish_onto(uvs_service_t* service,
                               uvs__worklist_t* worklist);
void uvs__service_publish(uvs_service_t* service);

/* lag.c */

int uvs__lag_start(uvs_service_t* service);
void uvs__lag_stop(uvs_service_t* service);
void uvs__lag_sample(uvs_service_t* service);
/* How long a consumer rests after the cycle that it has just run. */
uint64_t uvs__lag_rest(uvs_service_t* service,
                       uvs__rest_t* rest,
                       const uvs__cycle_log_t* cycle);

/* queue.c */

size_t uvs__service_take(uvs_service_t* service,
                         uvs_item_t** items,
                         size_t max);
uvs__list_t uvs__service_take_all(uvs_service_t* service);
/* Without the mutex: gives each of `items` to `on_drop`. */
void uvs__service_drop(uvs_service_t* service, uvs__list_t* items, int status);
/* Unlocks, drops `items` even if the thread dies in one, and releases the
 * caller's reference. */
void uvs__service_unlock_and_drop(uvs_service_t* service,
                                  uvs__list_t items,
                                  int status);

/* consumer.c */

int uvs__consumer_start(uvs_service_t* service, int index);
void uvs__consumers_wake_all(uvs_service_t* service);
void uvs__consumers_wake_one(uvs_service_t* service);

/* On a thread of libuv's global pool, the service whose step it is taking. */
extern UVS__THREAD_LOCAL const uvs_service_t* uvs__stepping;

/* run.c */

void uvs__service_wind_down(uvs_service_t* service,
                            uvs__service_phase_t phase,
                            int status);
void uvs__service_note_start_hook(uvs_service_t* service, int result);
/* Unlocks, calls the last hooks, and releases the run's reference. */
void uvs__service_end_run(uvs_service_t* service);

#endif
