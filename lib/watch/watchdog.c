#include "watch/watchdog.h"

#include "base/alloc.h"
#include "exec/handle.h"
#include "watch/alerts.h"
#include "watch/sample.h"

enum { LOOKS_PER_HOST_TIMEOUT = 4 };

/* UVS__NEVER for UVS_OFF. */
static uint64_t after(uint64_t time, int32_t ms) {
  return uvs__after_ms(time, (uint64_t) ms);
}

static uint64_t next_lookout(const uvs__crew_t* crew, uint64_t now) {
  int32_t timeout_ms = crew->options.host_timeout_ms;

  if (timeout_ms == UVS_OFF)
    return UVS__NEVER;
  return now + after(0, timeout_ms) / LOOKS_PER_HOST_TIMEOUT;
}

static uint64_t overdue_by(const uvs__watchdog_t* watchdog, uint64_t now) {
  return now - uvs__earlier(watchdog->due, now);
}

/* The samples come first: they are all of one moment, however long the user's
 * logger takes. */
static void tick(uvs__watchdog_t* watchdog, uint64_t now) {
  uvs__crew_t* crew = watchdog->crew;
  uint64_t depth = uvs__room_depth(crew);
  int span = uvs__crew_span(crew);

  uvs__observer_look(
      &watchdog->observer, after(0, crew->options.watchdog_interval_ms), now);
  for (int i = 0; i < span; i++)
    uvs__judge_thread(&watchdog->records[i],
                      &watchdog->observer,
                      uvs__sample_take(&crew->workers[i]),
                      after(0, crew->options.task_timeout_ms));

  for (int i = 0; i < span; i++) {
    const uvs__record_t* record = &watchdog->records[i];

    if (record->verdict == UVS__SLOW)
      uvs__crew_count(crew, UVS__SLOW_TASKS, 1);
    if (record->verdict != UVS__NO_NEWS)
      uvs__alert_slow(&crew->reporter, i, record, now);
  }

  if (uvs__judge_deadlock(&watchdog->still_ticks,
                          watchdog->records,
                          span,
                          depth > 0,
                          crew->options.deadlock_confirm_ticks)) {
    uvs__crew_count(crew, UVS__DEADLOCKS_SUSPECTED, 1);
    uvs__alert_deadlock(&crew->reporter, watchdog->records, span, depth, now);
  }

  watchdog->on_tick(watchdog);
}

static void set_due(uvs__watchdog_t* watchdog, uint64_t due, uint64_t now) {
  uvs__lock(&watchdog->lock);
  watchdog->lag = overdue_by(watchdog, now);
  watchdog->due = due;
  uvs__unlock(&watchdog->lock);
}

static void on_watch_timer(uv_timer_t* timer);

static void set_watch_timer(uvs__watchdog_t* watchdog, uint64_t now) {
  uint64_t due =
      uvs__earlier(watchdog->tick_at, next_lookout(watchdog->crew, now));

  set_due(watchdog, due, now);
  if (due == UVS__NEVER)
    return;

  uv_update_time(watchdog->timer.loop);
  uv_timer_start(&watchdog->timer, on_watch_timer, uvs__ms_until(due, now), 0);
}

/* libuv may fire it early, and it is then set for the rest. */
static void on_watch_timer(uv_timer_t* timer) {
  uvs__watchdog_t* watchdog = UVS__CONTAINER_OF(timer, uvs__watchdog_t, timer);
  uint64_t now = uv_hrtime();

  if (watchdog->tick_at > now) {
    set_watch_timer(watchdog, now);
    return;
  }

  watchdog->tick_at = after(now, watchdog->crew->options.watchdog_interval_ms);
  set_watch_timer(watchdog, now);
  tick(watchdog, now);
}

/* The host is judged as a thread is: its run is the time that it is overdue. */
static bool judge_host(uvs__watchdog_t* watchdog, uint64_t now) {
  uvs__crew_t* crew = watchdog->crew;
  uint64_t next = next_lookout(crew, now);
  uvs__sample_t sample = {
      .state = watchdog->due <= now ? UVS_THREAD_RUNNING : UVS_THREAD_IDLE,
      .beat = watchdog->due};

  /* Another thread has just looked. */
  if (uvs__crew_lookout_at(crew) > now)
    return false;

  uvs__crew_set_lookout(crew, next);
  uvs__observer_look(&watchdog->lookout, next - now, now);
  uvs__judge_thread(&watchdog->host,
                    &watchdog->lookout,
                    sample,
                    after(0, crew->options.host_timeout_ms));
  return watchdog->host.verdict != UVS__NO_NEWS;
}

void uvs__watchdog_look_out(uvs__watchdog_t* watchdog) {
  uint64_t now;
  uint64_t lag;
  bool stalled;

  uvs__lock(&watchdog->lock);
  now = uv_hrtime();
  stalled = judge_host(watchdog, now);
  lag = overdue_by(watchdog, now);
  uvs__unlock(&watchdog->lock);

  if (stalled)
    uvs__alert_host_stalled(&watchdog->crew->reporter, lag);
}

uint64_t uvs__watchdog_host_lag(uvs__watchdog_t* watchdog) {
  uint64_t lag = UVS__NEVER;

  uvs__lock(&watchdog->lock);
  if (watchdog->due != UVS__NEVER) {
    lag = overdue_by(watchdog, uv_hrtime());
    if (lag < watchdog->lag)
      lag = watchdog->lag;
  }
  uvs__unlock(&watchdog->lock);
  return lag;
}

int uvs__watchdog_init(uvs__watchdog_t* watchdog,
                       uvs__crew_t* crew,
                       uvs__tick_cb on_tick) {
  watchdog->records = uvs__calloc((size_t) crew->options.max_threads,
                                  sizeof(*watchdog->records));
  if (watchdog->records == NULL)
    return UV_ENOMEM;

  watchdog->crew = crew;
  watchdog->on_tick = on_tick;
  watchdog->due = UVS__NEVER;
  uvs__crew_set_lookout(crew, next_lookout(crew, uv_hrtime()));
  return 0;
}

void uvs__watchdog_destroy(uvs__watchdog_t* watchdog) {
  uvs__free(watchdog->records);
}

void uvs__watchdog_open(uvs__watchdog_t* watchdog, uv_loop_t* host) {
  uint64_t now = uv_hrtime();

  uv_timer_init(host, &watchdog->timer);
  uvs__handle_own((uv_handle_t*) &watchdog->timer);
  watchdog->tick_at = after(now, watchdog->crew->options.watchdog_interval_ms);
  set_watch_timer(watchdog, now);
}

void uvs__watchdog_close(uvs__watchdog_t* watchdog, uv_close_cb cb) {
  set_due(watchdog, UVS__NEVER, 0);
  uv_close((uv_handle_t*) &watchdog->timer, cb);
}
