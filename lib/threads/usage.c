#include "threads/usage.h"

#include "os/thread_id.h"

static void lock_usage(uvs__usage_t* usage) {
  uvs__lock(&usage->lock, UVS__LOCK_LEAF);
}

/* Moves the time since `awake_since` into `past`, and returns the time. */
static uint64_t book_busy_time(uvs__usage_t* usage) {
  uint64_t now = uvs__now();
  uint64_t busy = usage->awake_since != 0 ? now - usage->awake_since : 0;

  if (usage->polled != NULL) {
    uint64_t idle_time = uv_metrics_idle_time(usage->polled);
    uint64_t slept;

    /* libuv forgets the time of a poll that a signal interrupts. */
    usage->idle_time = uvs__earlier(usage->idle_time, idle_time);
    /* It was read a little after `now`. That excess is left for the next call,
     * or each reading would add its jitter to the busy time. */
    slept = uvs__earlier(idle_time - usage->idle_time, busy);
    usage->idle_time += slept;
    busy -= slept;
  }

  usage->past.busy_ns += busy;
  if (usage->awake_since != 0)
    usage->awake_since = now;
  return now;
}

/* After book_busy_time(). Returns the peak. */
static uint64_t book_lag(uvs__usage_t* usage, uint64_t now) {
  uint64_t lag = usage->past.busy_ns - usage->busy_at_pass;

  return uvs__peak_add(&usage->lag, usage->in_passes ? lag : 0, now);
}

static uint64_t set_activity(uvs__usage_t* usage, bool awake, uv_loop_t* loop) {
  uint64_t now;

  lock_usage(usage);
  now = book_busy_time(usage);
  usage->awake_since = awake ? now : 0;
  usage->polled = loop;
  if (loop != NULL)
    usage->idle_time_at_pass = usage->idle_time = uv_metrics_idle_time(loop);
  uvs__unlock(&usage->lock);
  return now;
}

uint64_t uvs__usage_begin(uvs__usage_t* usage) {
  uint64_t thread_id = uvs__thread_id();

  lock_usage(usage);
  usage->has_thread = true;
  usage->past.thread_id = thread_id;
  usage->clock = uvs__cpu_clock_self();
  usage->past.died = false;
  uvs__unlock(&usage->lock);
  return uvs__usage_wake(usage);
}

void uvs__usage_sleep(uvs__usage_t* usage) {
  uvs__usage_end_passes(usage);
  set_activity(usage, false, NULL);
}

uint64_t uvs__usage_poll(uvs__usage_t* usage, uv_loop_t* loop) {
  /* Only now, as it costs each later poll a system call. */
  uv_loop_configure(loop, UV_METRICS_IDLE_TIME);
  return set_activity(usage, true, loop);
}

uint64_t uvs__usage_begin_pass(uvs__usage_t* usage, uint64_t handles) {
  uint64_t now;

  lock_usage(usage);
  now = book_busy_time(usage);
  book_lag(usage, now);
  usage->in_passes = true;
  usage->idle_time_at_pass = usage->idle_time;
  usage->busy_at_pass = usage->past.busy_ns;
  usage->past.has_used_loop = true;
  usage->past.handles = handles;
  uvs__unlock(&usage->lock);
  return now;
}

void uvs__usage_end_passes(uvs__usage_t* usage) {
  /* Only this thread writes it. */
  if (!usage->in_passes)
    return;

  lock_usage(usage);
  book_lag(usage, book_busy_time(usage));
  usage->in_passes = false;
  usage->past.handles = 0;
  uvs__unlock(&usage->lock);
}

uint64_t uvs__usage_wake(uvs__usage_t* usage) {
  return set_activity(usage, true, NULL);
}

void uvs__usage_add_idle_steps(uvs__usage_t* usage, uint64_t steps) {
  lock_usage(usage);
  usage->past.idle_steps += steps;
  uvs__unlock(&usage->lock);
}

void uvs__usage_end(uvs__usage_t* usage, bool died) {
  uvs__usage_sleep(usage);
  lock_usage(usage);
  if (usage->has_thread)
    usage->past.cpu_ns += uvs__cpu_clock_read(usage->clock);
  usage->past.died |= died;
  usage->has_thread = false;
  uvs__unlock(&usage->lock);
}

/* It is, if its idle time grows from one tick of libuv's clock to the next. The
 * wait is bounded, as a program's tests may have stopped that clock. */
static bool is_blocked_in_poll(const uvs__usage_t* usage) {
  enum { MOST_LOOKS = 1000 };
  uint64_t idle_time;
  uint64_t now;

  if (usage->polled == NULL)
    return false;

  idle_time = uv_metrics_idle_time(usage->polled);
  now = uv_hrtime();
  for (int i = 0; i < MOST_LOOKS && uv_hrtime() == now; i++)
    uvs__cpu_relax();
  return uv_metrics_idle_time(usage->polled) != idle_time;
}

bool uvs__usage_blocked_in_poll(uvs__usage_t* usage) {
  bool blocked;

  lock_usage(usage);
  blocked = is_blocked_in_poll(usage);
  uvs__unlock(&usage->lock);
  return blocked;
}

uvs__spent_t uvs__usage_read(uvs__usage_t* usage) {
  uvs__spent_t spent;

  lock_usage(usage);
  usage->past.lag_ns = book_lag(usage, book_busy_time(usage));
  spent = usage->past;
  if (usage->has_thread)
    spent.cpu_ns += uvs__cpu_clock_read(usage->clock);
  spent.blocked_in_poll = is_blocked_in_poll(usage);
  if (usage->polled != NULL && usage->idle_time > usage->idle_time_at_pass)
    spent.blocked_in_pass_ns = usage->idle_time - usage->idle_time_at_pass;
  uvs__unlock(&usage->lock);
  return spent;
}
