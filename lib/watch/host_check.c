#include "watch/host_check.h"

#include "base/time.h"
#include "watch/alerts.h"

enum { CHECKS_PER_HOST_TIMEOUT = 4 };

static uint64_t host_timeout(const uvs__host_check_t* check) {
  return uvs__after_ms(0, (uint64_t) check->config->options.host_timeout_ms);
}

uint64_t uvs__host_check_after(const uvs__host_check_t* check, uint64_t now) {
  if (host_timeout(check) == UVS__NEVER)
    return UVS__NEVER;
  return now + host_timeout(check) / CHECKS_PER_HOST_TIMEOUT;
}

void uvs__host_check_init(uvs__host_check_t* check,
                          const uvs__config_t* config,
                          const uvs__clock_t* clock) {
  check->config = config;
  check->clock = clock;
  check->observer.never_late = uvs__clock_is_manual(clock);
  check->timer_due = UVS__NEVER;
  check->checks_at = uvs__host_check_after(check, uvs__clock_now(clock));
  atomic_init(&check->due, check->checks_at);
}

void uvs__host_check_start(uvs__host_check_t* check,
                           const uvs__binding_t* host) {
  uvs__lock(&check->lock, UVS__LOCK_LEAF);
  check->host = host;
  uvs__unlock(&check->lock);
}

static uint64_t overdue_by(const uvs__host_check_t* check, uint64_t now) {
  return now - uvs__earlier(check->timer_due, now);
}

void uvs__host_check_expect(uvs__host_check_t* check,
                            uint64_t timer_due,
                            uint64_t now) {
  uvs__lock(&check->lock, UVS__LOCK_LEAF);
  check->timer_lag = overdue_by(check, now);
  check->timer_due = timer_due;
  uvs__unlock(&check->lock);
}

/* Under the lock. */
static void set_check_due(uvs__host_check_t* check, uint64_t flush_at) {
  /* Relaxed: see uvs__host_check_due(). */
  atomic_store_explicit(&check->due,
                        uvs__earlier(check->checks_at, flush_at),
                        memory_order_relaxed);
}

/* The host is judged as a thread is: its run is the time that it is overdue. */
static bool judge_host(uvs__host_check_t* check, uint64_t now) {
  uint64_t next = uvs__host_check_after(check, now);
  uvs__sample_t sample = {
      .state = check->timer_due <= now ? UVS_THREAD_RUNNING : UVS_THREAD_IDLE,
      .sequence = check->timer_due};

  /* Another thread has just checked, or this one has come for a draft. */
  if (check->checks_at > now)
    return false;

  check->checks_at = next;
  uvs__observer_look(&check->observer, next - now, now);
  uvs__judge_thread(
      &check->record, &check->observer, sample, host_timeout(check));
  return check->record.verdict != UVS__NO_NEWS;
}

void uvs__host_check_run(uvs__host_check_t* check) {
  const uvs__reporter_t* reporter = &check->config->reporter;
  uint64_t now;
  uint64_t lag;
  bool stalled;

  uvs__lock(&check->lock, UVS__LOCK_LEAF);
  now = uvs__clock_now(check->clock);
  stalled = judge_host(check, now);
  lag = overdue_by(check, now);
  set_check_due(check, UVS__NEVER);
  uvs__unlock(&check->lock);

  if (stalled)
    uvs__alert_host_stalled(&check->drafts, reporter, check->host, lag);
  if (uvs__drafts_flush(&check->drafts, reporter, false)) {
    /* A manual clock may never reach a later time. */
    uint64_t pause =
        uvs__clock_is_manual(check->clock) ? 0 : UVS__DRAFT_RETRY_NS;

    uvs__lock(&check->lock, UVS__LOCK_LEAF);
    set_check_due(check, now + pause);
    uvs__unlock(&check->lock);
  }
}

uint64_t uvs__host_check_lag(uvs__host_check_t* check) {
  uint64_t lag = UVS__NEVER;

  uvs__lock(&check->lock, UVS__LOCK_LEAF);
  if (check->timer_due != UVS__NEVER) {
    lag = overdue_by(check, uvs__clock_now(check->clock));
    if (lag < check->timer_lag)
      lag = check->timer_lag;
  }
  uvs__unlock(&check->lock);
  return lag;
}
