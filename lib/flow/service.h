/* A service's insides.
 *
 *   FRESH --start--> RUNNING --stop--> DRAINING --stop--> HALTING
 *     |                 ^     \___________ the last consumer ends
 *    stop             start                       |
 *     +------------> STOPPED <---after on_exit--- ENDING
 *
 * A consumer that has not ended always has one request out: a timer whose
 * `done` is on the service's executor, or its work in libuv's pool. That `done`
 * comes whatever happens to the executor, and the last one ends the run.
 *
 * Nobody tells a consumer what to do. It works that out from the state below,
 * and whoever changes the state rouses it to look again. */
#ifndef UVS_FLOW_SERVICE_H
#define UVS_FLOW_SERVICE_H

#include "base/refs.h"
#include "flow/future.h"
#include "flow/pace.h"
#include "os/thread.h"

#define UVS__ITEM_LEVELS (UVS_PRIORITY_CRITICAL - UVS_PRIORITY_LOW + 1)

typedef enum {
  UVS__SERVICE_FRESH,
  UVS__SERVICE_RUNNING,
  UVS__SERVICE_DRAINING, /* from here on, pushes are refused */
  UVS__SERVICE_HALTING,
  UVS__SERVICE_ENDING,
  UVS__SERVICE_STOPPED
} uvs__service_phase_t;

typedef enum {
  UVS__STEP_NONE,
  UVS__STEP_START_HOOK,
  UVS__STEP_CYCLE
} uvs__step_t;

typedef struct uvs__await_s uvs__await_t;
typedef struct uvs__lag_probe_s uvs__lag_probe_t;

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

  bool armed;
  bool woken;
  bool quits;
  uint64_t due; /* of the armed timer */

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
  uvs__refs_t refs; /* user, run, probe, awaits and blocked pushers */

  uv_mutex_t mutex; /* for the rest; never held around user code */
  uvs__service_phase_t phase;
  uvs_executor_t* executor; /* of the timers: the user's, or the loop's */
  int status;               /* of this run, or the last */
  bool prepared;            /* the start hook has had its turn */
  bool paused;
  uvs_service_stats_t stats;

  uvs__list_t items[UVS__ITEM_LEVELS];
  uv_cond_t room; /* for blocked pushers */

  uvs__list_t room_notices;
  uvs__list_t pause_notices;
  uvs__list_t stop_notices;

  uvs__pace_t pace;
  uvs__lag_probe_t* probe;

  uvs_cycle_t consumers[];
};

static inline bool uvs__service_accepts(const uvs_service_t* service) {
  return service->phase <= UVS__SERVICE_RUNNING;
}

static inline bool uvs__service_in_run(const uvs_service_t* service) {
  return service->phase != UVS__SERVICE_FRESH &&
         service->phase != UVS__SERVICE_STOPPED;
}

/* On a thread of libuv's global pool, the service whose step it is taking. */
extern UVS__THREAD_LOCAL const uvs_service_t* uvs__stepping;

/* Without the mutex. */
bool uvs__service_on_own_loop(const uvs_service_t* service);
void uvs__cycle_end_await(uvs_cycle_t* cycle);

/* Each of these unlocks the mutex, and settles the room and pause notices that
 * are due. The first leaves it to the caller to finish `agenda`. */
void uvs__service_unlock_onto(uvs_service_t* service, uvs__agenda_t* agenda);
void uvs__service_unlock(uvs_service_t* service);
/* Then gives `items` to `on_drop`, and releases the caller's reference. */
void uvs__service_hand_back(uvs_service_t* service,
                            uvs__list_t items,
                            int status);
/* Then calls the last hooks, and releases the run's reference. */
void uvs__service_end_run(uvs_service_t* service);

/* With the mutex. */
void uvs__service_wind_down(uvs_service_t* service,
                            uvs__service_phase_t phase,
                            int status);
uvs__list_t uvs__queue_clear(uvs_service_t* service);
uvs_item_t* uvs__items_pop(uvs__list_t* items);

int uvs__consumer_start(uvs_service_t* service, int index);
bool uvs__consumer_should_end(const uvs_cycle_t* cycle);
/* 0 for now, a time, or UVS__NEVER. */
uint64_t uvs__consumer_due(const uvs_cycle_t* cycle);
/* Notes that time as its timer's, and returns the delay to give the timer. */
uint64_t uvs__consumer_set_due(uvs_cycle_t* cycle, uint64_t due);
void uvs__consumers_rouse(uvs_service_t* service);
void uvs__consumers_rouse_one(uvs_service_t* service);

int uvs__lag_start(uvs_service_t* service);
void uvs__lag_stop(uvs_service_t* service);
void uvs__lag_sample(uvs_service_t* service, uint64_t now);
/* How long a consumer rests after the cycle that it has just run. */
uint64_t uvs__lag_rest(uvs_cycle_t* cycle);

#endif
