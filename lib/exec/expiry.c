#include "exec/expiry.h"

#include "exec/crew.h"
#include "exec/drop.h"

static uvs__loop_t* watcher_of(const uvs__job_t* job) {
  uvs_executor_t* executor = job->executor;

  return executor->crew != NULL ? &executor->crew->host
                                : uvs__loop_of(executor);
}

void uvs__expiry_add(uvs__job_t* job) {
  uvs__loop_t* loop = watcher_of(job);

  uvs__lock(&loop->expiry.lock);
  uvs__wheel_add(&loop->expiry.wheel, &job->alarm);
  if (uvs__alarms_unlock(&loop->expiry))
    uvs__bell_ring(&loop->bell);
}

void uvs__expiry_remove(uvs__job_t* job) {
  uvs__loop_t* loop = watcher_of(job);

  uvs__lock(&loop->expiry.lock);
  if (uvs__linked(&job->alarm.link))
    uvs__wheel_remove(&loop->expiry.wheel, &job->alarm);
  uvs__alarms_unlock(&loop->expiry);
}

/* `host_fires_timers` is sequentially consistent, as a wheel's `next` is. */
void uvs__expiry_watch_timers(uvs__crew_t* crew, bool expires, bool sooner) {
  bool watching = atomic_load(&crew->host_fires_timers);

  if (!watching && expires)
    atomic_store(&crew->host_fires_timers, true);
  if (watching ? sooner : expires)
    uvs__bell_ring(&crew->host.bell);
}

static uvs__crew_t* watched_crew(const uvs__loop_t* loop) {
  uvs__crew_t* crew = loop->executor.crew;

  return crew != NULL && atomic_load(&crew->host_fires_timers) ? crew : NULL;
}

uint64_t uvs__expiry_next(const uvs__loop_t* loop) {
  uvs__crew_t* crew = watched_crew(loop);
  uint64_t next = uvs__alarms_next(&loop->expiry);

  if (crew == NULL)
    return next;

  for (int i = 0; i < uvs__crew_span(crew); i++)
    next = uvs__earlier(next, uvs__alarms_next(&crew->workers[i].timers));
  return uvs__earlier(next, uvs__alarms_next(&crew->pool.timers));
}

static void drop_expired(uvs__alarms_t* expiry, uint64_t now) {
  uvs__list_t expired = {NULL};
  uvs__alarm_t* alarm;

  /* Who wins a job from us comes for this lock, so its memory is valid. */
  uvs__lock(&expiry->lock);
  while ((alarm = uvs__wheel_pop(&expiry->wheel, now)) != NULL) {
    if (uvs__job_swap(
            uvs__job_alarmed(&alarm->link), UVS__QUEUED, UVS__DROPPING))
      uvs__list_append(&expired, &alarm->link);
  }
  uvs__alarms_unlock(expiry);

  while (!uvs__list_empty(&expired)) {
    uvs__job_t* job = uvs__job_alarmed(uvs__list_pop(&expired));

    uvs__drop_fetch(job);
    uvs__drop_fetched(job, UV_ETIMEDOUT);
  }
}

void uvs__expiry_run(uvs__loop_t* loop, uint64_t now) {
  uvs__crew_t* crew = watched_crew(loop);

  if (crew != NULL) {
    uvs__timers_fire(&crew->pool.timers, now);
    for (int i = 0; i < uvs__crew_span(crew); i++)
      uvs__timers_fire(&crew->workers[i].timers, now);
  }

  if (uvs__alarms_next(&loop->expiry) <= now)
    drop_expired(&loop->expiry, now);
}
