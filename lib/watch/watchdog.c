#include "watch/watchdog.h"

#include "base/alloc.h"
#include "executors/loop.h"
#include "watch/alerts.h"
#include "watch/sample.h"

/* UVS__NEVER for UVS_OFF. */
static uint64_t after_option(uint64_t time, int32_t ms) {
  return uvs__after_ms(time, (uint64_t) ms);
}

static uint64_t next_tick(const uvs__watchdog_t* watchdog, uint64_t now) {
  return after_option(
      now, watchdog->threads->engine->config.options.watchdog_interval_ms);
}

bool uvs__watchdog_flush(uvs__watchdog_t* watchdog) {
  bool some_wait = uvs__drafts_flush(
      &watchdog->drafts, &watchdog->threads->engine->config.reporter, false);

  uvs__loop_timer_set(
      &watchdog->draft_timer,
      some_wait ? uvs__now() + UVS__DRAFT_RETRY_NS : UVS__NEVER);
  return some_wait;
}

static void on_draft_timer(uvs__loop_timer_t* timer) {
  uvs__watchdog_t* watchdog =
      UVS__CONTAINER_OF(timer, uvs__watchdog_t, draft_timer);

  if (!uvs__engine_inherited(watchdog->threads->engine))
    uvs__watchdog_flush(watchdog);
}

/* Returns how many slots to look at. Short of memory, spares are left out. */
static int grow_records(uvs__watchdog_t* watchdog) {
  int count = uvs__engine_high_water(watchdog->threads->engine);
  uvs__record_t* records;

  if (count <= watchdog->record_count)
    return count;

  records = uvs__realloc(watchdog->records, (size_t) count * sizeof(*records));
  if (records == NULL)
    return watchdog->record_count;

  watchdog->records = records;
  while (watchdog->record_count < count)
    records[watchdog->record_count++] = (uvs__record_t){0};
  return count;
}

/* The samples come first: they are all of one moment, however long the user's
 * logger takes. */
static void tick(uvs__watchdog_t* watchdog, uint64_t now) {
  uvs__engine_t* engine = watchdog->threads->engine;
  const uvs__config_t* config = &engine->config;
  uint64_t depth = uvs__capacity_depth(&engine->capacity);
  int count = grow_records(watchdog);

  uvs__observer_look(&watchdog->observer, next_tick(watchdog, 0), now);
  for (int i = 0; i < count; i++)
    uvs__judge_thread(&watchdog->records[i],
                      &watchdog->observer,
                      uvs__sample_take(watchdog->threads->all[i]),
                      after_option(0, config->options.task_timeout_ms));

  for (int i = 0; i < count; i++) {
    const uvs__record_t* record = &watchdog->records[i];

    if (record->verdict == UVS__SLOW)
      uvs__engine_count(engine, UVS__SLOW_TASKS, 1);
    if (record->verdict != UVS__NO_NEWS)
      uvs__alert_slow(
          &watchdog->drafts, watchdog->threads->all[i], record, now);
  }

  if (uvs__judge_deadlock(&watchdog->still_ticks,
                          watchdog->records,
                          count,
                          depth > 0,
                          config->options.deadlock_confirm_ticks)) {
    uvs__engine_count(engine, UVS__DEADLOCKS_SUSPECTED, 1);
    uvs__alert_deadlock(&watchdog->drafts,
                        watchdog->threads,
                        watchdog->records,
                        count,
                        depth,
                        now);
  }
  uvs__watchdog_flush(watchdog);

  /* A thread that could not be added may be had now. */
  if (depth > 0)
    engine->pool->ops->wake(engine->pool);
  watchdog->on_tick(watchdog);
}

static void set_watchdog_timer(uvs__watchdog_t* watchdog, uint64_t now) {
  uint64_t due = uvs__earlier(watchdog->tick_at,
                              uvs__host_check_after(watchdog->host_check, now));

  uvs__stack_accept_requests();
  uvs__host_check_expect(watchdog->host_check, due, now);
  uvs__host_usage_sample(&watchdog->host_check->usage,
                         watchdog->timer.loop,
                         uvs__host_check_lag(watchdog->host_check));
  uvs__loop_timer_set(
      &watchdog->timer,
      uvs__clock_wake_time(&watchdog->threads->engine->clock, due));
}

static void on_watchdog_timer(uvs__loop_timer_t* timer) {
  uvs__watchdog_t* watchdog = UVS__CONTAINER_OF(timer, uvs__watchdog_t, timer);
  uint64_t now = uvs__engine_now(watchdog->threads->engine);
  bool ticks = watchdog->tick_at <= now;

  if (uvs__engine_inherited(watchdog->threads->engine))
    return;

  if (ticks)
    watchdog->tick_at = next_tick(watchdog, now);
  set_watchdog_timer(watchdog, now);
  if (ticks)
    tick(watchdog, now);
}

int uvs__watchdog_init(uvs__watchdog_t* watchdog,
                       uvs__threads_t* threads,
                       uvs__host_check_t* host_check,
                       uvs__tick_cb on_tick) {
  watchdog->threads = threads;
  watchdog->host_check = host_check;
  watchdog->on_tick = on_tick;
  watchdog->observer.never_late = uvs__clock_is_manual(&threads->engine->clock);
  watchdog->record_count = threads->engine->config.options.max_threads;
  watchdog->records =
      uvs__calloc((size_t) watchdog->record_count, sizeof(*watchdog->records));
  return watchdog->records != NULL ? 0 : UV_ENOMEM;
}

void uvs__watchdog_destroy(uvs__watchdog_t* watchdog) {
  uvs__free(watchdog->records);
}

void uvs__watchdog_start(uvs__watchdog_t* watchdog, uv_loop_t* host) {
  uint64_t now = uvs__engine_now(watchdog->threads->engine);

  uvs__loop_timer_init(&watchdog->timer, host, on_watchdog_timer);
  uvs__loop_timer_init(&watchdog->draft_timer, host, on_draft_timer);
  uvs__host_check_start(
      watchdog->host_check,
      uvs__loop_binding(uvs__loop_of(watchdog->threads->engine->host)));
  watchdog->tick_at = next_tick(watchdog, now);
  set_watchdog_timer(watchdog, now);
}

void uvs__watchdog_check_time(uvs__watchdog_t* watchdog) {
  on_watchdog_timer(&watchdog->timer);
}

void uvs__watchdog_resume(uvs__watchdog_t* watchdog) {
  uvs__loop_timer_set(&watchdog->timer, watchdog->timer.deadline);
}

void uvs__watchdog_stop(uvs__watchdog_t* watchdog) {
  const uvs__reporter_t* reporter = &watchdog->threads->engine->config.reporter;

  uvs__drafts_flush(&watchdog->host_check->drafts, reporter, true);
  uvs__drafts_flush(&watchdog->drafts, reporter, true);
  uvs__loop_timer_set(&watchdog->draft_timer, UVS__NEVER);
  uvs__host_check_expect(watchdog->host_check, UVS__NEVER, 0);
  uvs__loop_timer_set(&watchdog->timer, UVS__NEVER);
}
