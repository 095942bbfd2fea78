/* Services: long-lived background loops that hold a thread only while they
 * work.
 *
 * Each of a service's N consumers calls the cycle function again and again. One
 * consumer's cycles never overlap; those of different consumers may. With
 * `queue_capacity` it is a queue service, whose cycles run when there are items
 * to take. With `pace.host` it is paced, and rests while that loop lags.
 *
 * Any thread may call anything here, from a cycle or hook too, unless a
 * function says otherwise. The uvs_service_when_*() calls and
 * uvs_service_pause() each give the caller one reference to a future of its
 * own: continue from it, await it in a cycle, put a timeout on it or block for
 * it. Cancelling that future does nothing to the service. They can fail with
 * UV_ENOMEM.
 */
#ifndef UVSCHED_SERVICE_H
#define UVSCHED_SERVICE_H

#include <stddef.h>
#include <stdint.h>
#include <uv.h>

#include "uvsched/base.h"
#include "uvsched/future.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct uvs_service_s uvs_service_t;
typedef struct uvs_cycle_s uvs_cycle_t; /* valid during the cycle function */

/* A queue service's piece of work: caller-owned, to embed in your own struct.
 * Zero it before first use. The library never writes the public fields. */
typedef struct {
  void* data;
  int32_t priority; /* UVS_PRIORITY_*: strict, and in order within one */
  uint64_t private_[4];
} uvs_item_t;

/* Returned by a cycle: end this consumer. The run ends with its last one. */
#define UVS_CYCLE_STOP 1

/* Return 0 to go on, UVS_CYCLE_STOP, or a negative error, which goes to
 * `on_error`; the consumer then backs off and goes on. Anything else counts as
 * UV_EINVAL. */
typedef int (*uvs_cycle_cb)(uvs_cycle_t* cycle, void* data);

/* 0 picks the default shown. Only `cycle` is required. */
typedef struct {
  /* "service"; a static string, the label in reports. If you give one, the
   * service is in the metrics of its executor's scheduler. */
  const char* name;

  /* Where cycles and hooks run. The service does not own it: if it shuts down,
   * the run ends with UV_ESHUTDOWN. NULL: cycles and `on_start` run on libuv's
   * global pool, and the other hooks on `loop`, which a run keeps alive. Create
   * and start such a service on that loop's thread. */
  uvs_executor_t* executor;
  uv_loop_t* loop; /* uv_default_loop() */

  int32_t consumers; /* N; 1, at most 1024; above twice the threads warns */
  int32_t priority;  /* of its cycles among the executor's tasks */

  /* The rest after a failed cycle, doubled for each further one in a row. */
  int32_t backoff_ms;     /* 10, or UVS_OFF */
  int32_t max_backoff_ms; /* 5000 */

  int32_t queue_capacity; /* items waiting to be taken; no queue */
  int32_t full_policy;    /* UVS_FULL_*; caller-runs cannot apply */

  struct {
    /* The loop to spare, such as uvs_host(); not paced. A run that is started
     * on that loop keeps it alive. */
    uvs_executor_t* host;
    int32_t target_lag_us; /* 1000 */
    int32_t min_share;     /* percent of each consumer's time; 10 */
  } pace;

  uvs_cycle_cb cycle;
  /* Once per run, before its first cycle. An error ends the run. */
  int (*on_start)(void* data);
  /* After a failed cycle. UV_ESRCH: its thread died. */
  void (*on_error)(int status, int consumer, void* data);
  /* Hands back an item that no cycle will take; required with a queue.
   * UV_ENOBUFS, inside a push: a discard policy dropped it. UV_ECANCELED, just
   * before `on_exit`, or inside the stop of a service that never started. */
  void (*on_drop)(uvs_item_t* item, int status, void* data);
  /* Once per run, last, however it ended: 0 after a stop, the error of
   * `on_start`, or UV_ESHUTDOWN or UV_ESRCH from the executor. */
  void (*on_exit)(int status, void* data);
  void* data;

  void* reserved[16];
} uvs_service_options_t;

/* ---- Life --------------------------------------------------------------- */

/* Copies `options`. The service is not started, but accepts items. */
UVS_EXTERN int uvs_service_create(uvs_service_t** service,
                                  const uvs_service_options_t* options);

/* Begin a run; its executors must exist. UV_EALREADY: it is running. UV_EBUSY:
 * the last run has not ended. UV_ESHUTDOWN, UV_ESRCH: the executor takes no
 * more work. After an error no hook runs. */
UVS_EXTERN int uvs_service_start(uvs_service_t* service);

typedef enum {
  /* Let running cycles return, and hand queued items to `on_drop`. */
  UVS_STOP_NOW,
  /* First let cycles empty the queue, without sleeps, back-off or pacing. It
   * waits for an awaited future, and for the end of a pause. A consumer whose
   * cycle neither takes an item nor awaits has ended. */
  UVS_STOP_DRAIN
} uvs_stop_t;

/* End the run; never blocks. Pushes are refused until the next start. It may be
 * repeated, and UVS_STOP_NOW overrides a drain. */
UVS_EXTERN int uvs_service_stop(uvs_service_t* service, uvs_stop_t how);

/* Settles after `on_exit` has returned, with the same status; at once if no run
 * is under way. The service can then start again. */
UVS_EXTERN int uvs_service_when_stopped(uvs_service_t* service,
                                        uvs_future_t** stopped);

/* Stop it now, and free it once the run has ended; never blocks. Only its own
 * cycles and hooks may still use it. NULL is ignored. */
UVS_EXTERN void uvs_service_destroy(uvs_service_t* service);

/* ---- Steering ----------------------------------------------------------- */

/* Have every consumer begin another cycle, cutting short a sleep or a wait for
 * items. A wake during a cycle, a pause or any other wait is remembered. */
UVS_EXTERN void uvs_service_wake(uvs_service_t* service);

/* Begin no cycle until uvs_service_resume(); pushes go on. `paused` (may be
 * NULL) settles with 0 once no cycle runs, or with UV_ECANCELED if the resume
 * comes first. Pauses do not nest, and one outlasts a restart. */
UVS_EXTERN int uvs_service_pause(uvs_service_t* service, uvs_future_t** paused);
UVS_EXTERN void uvs_service_resume(uvs_service_t* service);

/* ---- The queue ---------------------------------------------------------- */

/* After 0, the item is the service's until a cycle takes it or `on_drop` gets
 * it: exactly one of the two happens. After an error it is still the caller's.
 * UV_EAGAIN: full (a loop's thread never blocks, nor does one of its cycles).
 * UV_ESHUTDOWN: stopped. UV_EBUSY: it is queued already. UV_EINVAL: no queue,
 * or no such priority. */
UVS_EXTERN int uvs_service_push(uvs_service_t* service, uvs_item_t* item);

/* Settles with 0 once the queue is at most half full, or with UV_ESHUTDOWN once
 * pushes are refused. Reserves nothing. Pairs with uv_read_stop(). */
UVS_EXTERN int uvs_service_when_room(uvs_service_t* service,
                                     uvs_future_t** room);

/* ---- From the cycle function only --------------------------------------- */

/* Take up to `max` items, most urgent first, and return how many; that may be
 * none. They are yours from here on, whatever the cycle returns. The cycle goes
 * on with the first one's context. */
UVS_EXTERN size_t uvs_cycle_take(uvs_cycle_t* cycle,
                                 uvs_item_t** items,
                                 size_t max);

/* The context of the thread that pushed it, for uvs_context_set() as a cycle
 * goes through a batch. */
UVS_EXTERN uint64_t uvs_item_context(const uvs_item_t* item);

/* Begin the next cycle `ms` (or UVS_FOREVER) after this one returns, or on a
 * wake. A push does not end a sleep. Returns 0, to be returned. */
UVS_EXTERN int uvs_cycle_sleep(uvs_cycle_t* cycle, uint64_t ms);

/* Begin the next cycle once `future` has settled; with a sleep as well, on
 * whichever ends first. A stop ends the wait and leaves the future alone. Holds
 * its own reference. Returns 0 or UV_ENOMEM, to be returned. */
UVS_EXTERN int uvs_cycle_await(uvs_cycle_t* cycle, uvs_future_t* future);

/* Put no pacing before the next cycle, because others are waiting for it. */
UVS_EXTERN void uvs_cycle_hurry(uvs_cycle_t* cycle);

/* Nonzero once a long cycle should return: UVS_STOP_NOW, or an abort. */
UVS_EXTERN int uvs_cycle_cancelled(const uvs_cycle_t* cycle);

UVS_EXTERN int uvs_cycle_consumer(const uvs_cycle_t* cycle); /* 0 to N - 1 */

/* ---- Statistics --------------------------------------------------------- */

typedef struct {
  int32_t consumers; /* that have not ended; 0 between runs */
  int32_t active;    /* in a cycle now */
  int32_t paused;
  int32_t share;   /* percent of the time that pacing allows now */
  uint64_t lag_us; /* of `pace.host`, as last seen */
  uint64_t queue_depth;
  uint64_t cycles, errors;
  uint64_t pushed, rejected, dropped;
  uint64_t reserved[16];
} uvs_service_stats_t;

UVS_EXTERN void uvs_service_stats(uvs_service_t* service,
                                  uvs_service_stats_t* stats);

#ifdef __cplusplus
}
#endif
#endif
