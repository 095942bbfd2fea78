/* Schedulers: their options, their life and their counters. */
#ifndef UVSCHED_SCHED_H
#define UVSCHED_SCHED_H

#include "uvsched/base.h"
#include "uvsched/event.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where a policy cannot apply, the call returns UV_EAGAIN. */
enum {
  /* The caller waits for room, unless its thread runs a private, host or
   * attached loop. The thread of any other loop can be blocked. */
  UVS_FULL_BLOCK,
  UVS_FULL_REJECT,
  /* The pool only: `work` runs inside the call. */
  UVS_FULL_CALLER_RUNS,
  /* Accepted; `done` gets UV_ENOBUFS. */
  UVS_FULL_DISCARD,
  /* The oldest of the lowest priority gets UV_ENOBUFS. */
  UVS_FULL_DISCARD_OLDEST
};

enum { UVS_RESTART_ALWAYS, UVS_RESTART_ONCE, UVS_RESTART_NEVER };

enum {
  /* Tasks may block: allow more threads than the machine has CPUs. */
  UVS_BLOCKING = 1 << 0,
  /* No host loop of yours: run one on an extra thread. */
  UVS_OWN_HOST = 1 << 1,
  /* Start each thread on first need. */
  UVS_LAZY_START = 1 << 2,
  /* Keep-alive applies to the first M threads too. */
  UVS_CORE_TIMEOUT = 1 << 3,
  /* Add threads at a full queue, not when all are busy. */
  UVS_GROW_WHEN_FULL = 1 << 4,
  /* Record wait and run time histograms. */
  UVS_TIMINGS = 1 << 5,
  /* Shutdown waits for one-shot timers. */
  UVS_FINISH_DELAYED = 1 << 6,
  /* Private threads keep the signal mask that the creating thread has. Without
   * it they block all but the signals of faults and of profilers. */
  UVS_INHERIT_SIGNALS = 1 << 7,
  /* Until the abort, a shutdown lets flows finish. It waits for one-shot
   * timers, timeouts, delays, `done`s and continuations, and accepts what those
   * callbacks submit, on whichever thread they run. Repeats and services still
   * end, and all other callers are still refused. */
  UVS_DRAIN = 1 << 8,
  /* For tests: time stands still but for uvs_sched_advance(). */
  UVS_MANUAL_CLOCK = 1 << 9,
  /* On the thread of the host or of a private loop, a delay counts from that
   * loop's cached time, as uv_timer_start()'s does. That saves a clock read,
   * and a timer may be as early as the cached time was stale. The timers of
   * futures and services are not affected. */
  UVS_COARSE_TIMERS = 1 << 10
};

typedef void (*uvs_thread_cb)(uv_loop_t* loop, int index, void* data);

/* 0 picks the default shown. Fields marked * also take UVS_OFF. */
typedef struct {
  const char* name; /* "isolated"; copied; threads are name-0, name-1, ... */
  uv_loop_t* host;  /* uv_default_loop() */
  uint32_t flags;

  int32_t threads;       /* M; the CPU count clamped to 2..4 */
  int32_t max_threads;   /* M; at most 1024 */
  int32_t keep_alive_ms; /* * 60000 */
  size_t stack_size;     /* libuv's; raised to 128 KiB if less */
  int32_t nice;          /* inherited; -20 to 19, on Linux and Windows */
  int32_t spin_us;       /* * longest wait for more work before sleeping; 20 */

  int32_t queue_capacity; /* * tasks waiting to start; 65536 */
  int32_t full_policy;
  /* Picks a policy, on the submitter, each time that the queue is full. */
  int32_t (*on_full)(uvs_task_t* task, void* data);
  struct {
    int32_t critical, high, normal, low; /* * 10, 100, 500, 5000 */
  } max_wait_ms;

  int32_t watchdog_interval_ms;   /* * 5000 */
  int32_t task_timeout_ms;        /* 30000 */
  int32_t deadlock_confirm_ticks; /* 3 */
  int32_t host_timeout_ms;        /* * report a host stalled this long; off */
  int32_t restart_policy;
  int32_t give_up_ms; /* * see uvs_sched_close(); off */

  /* Each runs on every private thread. An error from the first fails
   * uvs_sched_create(), and later degrades the thread's slot. With any of these
   * four set, a thread beyond the first M opens its loop as it starts. */
  int (*on_thread_start)(uv_loop_t* loop, int index, void* data);
  uvs_thread_cb on_shutdown;    /* let your handles finish and close them */
  uvs_thread_cb on_abort;       /* close them now */
  uvs_thread_cb on_thread_stop; /* after the last task */
  uvs_event_cb on_event;
  void* data;

  void* reserved[16]; /* must be zero */
} uvs_options_t;

/* Call it on the thread that runs the host loop. `options` may be NULL. After
 * an error nothing is left: no thread, descriptor or handle. For an option that
 * is refused with UV_EINVAL, `on_event` gets UVS_EVENT_BAD_OPTION.
 *
 * The host loop may be run by another thread later, which is then the host
 * thread. */
UVS_EXTERN int uvs_sched_create(uvs_sched_t** sched,
                                const uvs_options_t* options);
/* Any thread. Start those of the M threads that are not running. */
UVS_EXTERN int uvs_sched_prestart(uvs_sched_t* sched);

/* The process-wide default scheduler; call both on the default loop's thread.
 * The first call cannot check that, and takes its caller for that thread. The
 * scheduler cannot be shut down (UV_EPERM). Releasing is optional: the last
 * release closes it. A forked child gets a new one. */
UVS_EXTERN int uvs_shared_acquire(uvs_sched_t** sched);
UVS_EXTERN void uvs_shared_release(void);

/* Any thread. Refuse new work from other threads, cancel timers and room
 * waiters, and finish the rest of what was accepted. See also UVS_DRAIN. */
UVS_EXTERN int uvs_sched_shutdown(uvs_sched_t* sched);
/* Any thread. Also cancel all that waits and ask running tasks to end. */
UVS_EXTERN int uvs_sched_abort(uvs_sched_t* sched);
/* Block until the private threads have ended; runs no callback.
 *   UV_ETIMEDOUT  they have not
 *   UV_EINVAL     called on a private thread
 *   UV_EBUSY      they wait for a loop or a task that the caller runs */
UVS_EXTERN int uvs_sched_wait(uvs_sched_t* sched, uint64_t timeout_ms);

/* On the host thread; never blocks. Shuts down, and aborts after `grace_ms`.
 * `cb` (may be NULL) runs once on the host loop, after every `done`, with the
 * threads joined, the handles closed and the scheduler freed. With `give_up_ms`
 * set, threads that outlast the abort by that long are abandoned: `cb` gets
 * UV_ETIMEDOUT, their tasks get no `done` and must stay valid, and the
 * scheduler's memory is never freed. UV_EALREADY: it is closing. UV_EINVAL: not
 * the host thread, or the host loop has been closed. */
UVS_EXTERN int uvs_sched_close(uvs_sched_t* sched,
                               uint64_t grace_ms,
                               uvs_close_cb cb,
                               void* arg);
/* The same for UVS_OWN_HOST, blocking, from a plain thread. UV_EBUSY: a task or
 * a `done` waits for a loop that the caller runs; run it, and call again. */
UVS_EXTERN int uvs_sched_destroy(uvs_sched_t* sched, uint64_t grace_ms);

/* Any thread. Keep the memory valid past close, for threads that may still
 * submit. */
UVS_EXTERN void uvs_sched_retain(uvs_sched_t* sched);
UVS_EXTERN void uvs_sched_release(uvs_sched_t* sched);

/* On the host thread: keep the host loop alive while idle, for work that other
 * threads have yet to submit, and for timers that they set. Off at first. */
UVS_EXTERN void uvs_sched_hold_host(uvs_sched_t* sched, int on);

/* Any thread, with UVS_MANUAL_CLOCK. Moves time on by `ms`, in one jump, for
 * the timers of the scheduler's executors and its host, and so for timeouts,
 * rate limits and services; and for expiry, ageing, keep-alive, UVS_TIMINGS,
 * the grace and the watchdog. The timeouts of calls that block stay real.
 *
 * The timers that have come due are queued by the time that it returns, and the
 * tasks that have expired are dropped; it waits for none of them to run. The
 * grace and the watchdog follow on the host loop's next pass.
 *
 * UV_EINVAL: no such flag, or the jumps would add up to more than 292 years. */
UVS_EXTERN int uvs_sched_advance(uvs_sched_t* sched, uint64_t ms);
/* Any thread. The scheduler's time in milliseconds, from an arbitrary start.
 * Without UVS_MANUAL_CLOCK, or for NULL, that is uv_hrtime()'s. */
UVS_EXTERN uint64_t uvs_sched_now(uvs_sched_t* sched);

enum {
  UVS_STATE_RUNNING,
  UVS_STATE_SHUTDOWN,
  UVS_STATE_ABORTING,
  UVS_STATE_TIDYING,
  UVS_STATE_TERMINATED
};

/* Tasks of the pool, the workers and the serial executors. Once drained,
 * enqueued = executed + cancelled + expired + discarded. */
typedef struct {
  int32_t state;
  int32_t threads, active_threads, peak_threads;
  uint64_t queue_depth, timers;
  uint64_t enqueued, executed, cancelled, expired, discarded;
  uint64_t rejected, queue_full;
  uint64_t slow_tasks, deadlocks_suspected, threads_restarted, threads_degraded;
  uint64_t reserved[16];
} uvs_stats_t;

/* Any thread. In a forked child, a scheduler of the parent's is
 * UVS_STATE_TERMINATED, with every count 0. */
UVS_EXTERN void uvs_sched_stats(uvs_sched_t* sched, uvs_stats_t* stats);

#ifdef __cplusplus
}
#endif

#endif
