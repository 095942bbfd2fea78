#include "exec/crew.h"

#include "base/alloc.h"
#include "exec/drop.h"
#include "exec/idle.h"
#include "exec/timings.h"
#include "os/wait.h"

static void derive_settings(uvs__crew_t* crew, unsigned cpus) {
  const uvs_options_t* options = &crew->options;

  crew->reporter =
      (uvs__reporter_t){options->name, options->on_event, options->data};
  /* UVS_OFF becomes the endless UINT32_MAX. */
  crew->patience =
      (uvs__patience_t){{(uint32_t) options->max_wait_ms.low,
                         (uint32_t) options->max_wait_ms.normal,
                         (uint32_t) options->max_wait_ms.high,
                         (uint32_t) options->max_wait_ms.critical}};
  crew->may_evict = options->on_full != NULL ||
                    options->full_policy == UVS_FULL_DISCARD_OLDEST;

  /* A spinner must leave a CPU to whoever it waits for. */
  crew->most_spinners = (int32_t) (cpus / 2);
  if (cpus > 1 && options->spin_us != UVS_OFF)
    crew->spin_ns = (uint64_t) options->spin_us * UVS__US;
}

/* The timings follow the workers in one block. */
static int allocate_workers(uvs__crew_t* crew) {
  size_t count = (size_t) crew->options.max_threads;
  bool timed = (crew->options.flags & UVS_TIMINGS) != 0;

  crew->workers = uvs__calloc_aligned(
      count * (sizeof(uvs__worker_t) + (timed ? sizeof(uvs__timings_t) : 0)));
  if (crew->workers == NULL)
    return UV_ENOMEM;

  if (timed)
    crew->timings = (uvs__timings_t*) (void*) (crew->workers + count);
  return 0;
}

int uvs__crew_init(uvs__crew_t* crew, unsigned cpus) {
  const uvs_options_t* options = &crew->options;
  int err = allocate_workers(crew);

  if (err != 0)
    return err;

  err = uv_mutex_init(&crew->mutex);
  if (err != 0)
    goto fail_mutex;
  err = uv_cond_init(&crew->changed);
  if (err != 0)
    goto fail_cond;
  err = uvs__room_init(&crew->room, options->queue_capacity);
  if (err != 0)
    goto fail_room;

  derive_settings(crew, cpus);
  atomic_init(&crew->refs.count, 1);
  atomic_init(&crew->lookout_at, UVS__NEVER);
  atomic_init(&crew->span, 1);
  atomic_init(&crew->short_handed, true);
  uvs__pool_init(crew);
  uvs__loop_init(&crew->host, crew);
  for (int i = 0; i < options->max_threads; i++)
    uvs__worker_init(&crew->workers[i], crew, i);
  return 0;

fail_room:
  uv_cond_destroy(&crew->changed);
fail_cond:
  uv_mutex_destroy(&crew->mutex);
fail_mutex:
  uvs__free_aligned(crew->workers);
  return err;
}

void uvs__crew_destroy(uvs__crew_t* crew) {
  uvs__room_destroy(&crew->room);
  uv_cond_destroy(&crew->changed);
  uv_mutex_destroy(&crew->mutex);
  uvs__free_aligned(crew->workers);
}

uint64_t uvs__crew_total(uvs__crew_t* crew, uvs__counter_t counter) {
  uint64_t total = uvs__ledger_read(&crew->ledger, counter);

  for (int i = 0; i < uvs__crew_span(crew); i++)
    total += uvs__ledger_read(&crew->workers[i].ledger, counter);
  return counter == UVS__ENQUEUED ? total + uvs__room_taken(&crew->room)
                                  : total;
}

void uvs__crew_each_executor(uvs__crew_t* crew,
                             void (*claim)(uvs_executor_t* executor,
                                           uvs__list_t* claimed),
                             uvs__list_t* claimed) {
  claim(&crew->pool.executor, claimed);
  for (int i = 0; i < uvs__crew_span(crew); i++)
    claim(&crew->workers[i].executor, claimed);

  uvs__lock(&crew->serials_lock);
  for (uvs__link_t* link = crew->serials.head; link != NULL;
       link = uvs__list_next(&crew->serials, link))
    claim(&UVS__CONTAINER_OF(link, uvs__serial_t, sibling)->executor, claimed);
  uvs__unlock(&crew->serials_lock);

  claim(&crew->host.executor, claimed);
}

void uvs__crew_wake_all(uvs__crew_t* crew) {
  for (int i = 0; i < uvs__crew_span(crew); i++)
    crew->workers[i].executor.ops->wake(&crew->workers[i].executor);
  uvs__pool_review(crew);
  uvs__bell_ring(&crew->host.bell);
}

/* An outsider may be taking a hold, enqueuing and letting go meanwhile. Reading
 * the ends first and the beginnings last can only overstate what is left. */
static bool all_jobs_ended(uvs__crew_t* crew) {
  uint64_t ended = 0;

  for (uvs__counter_t counter = UVS__EXECUTED; counter <= UVS__DISCARDED;
       counter++)
    ended += uvs__crew_total(crew, counter);

  if (uvs__crew_total(crew, UVS__HOLDS) != 0 &&
      uvs__crew_doom(crew) != UVS__GIVEN_UP)
    return false;
  return uvs__crew_total(crew, UVS__ENQUEUED) == ended;
}

static bool all_threads_settled(uvs__crew_t* crew) {
  for (int i = 0; i < uvs__crew_span(crew); i++) {
    const uvs__worker_t* worker = &crew->workers[i];

    if (uvs__worker_life(worker) == UVS__LIVE &&
        worker->settled_in != uvs__crew_state(crew))
      return false;
  }
  return crew->leaving == 0;
}

void uvs__crew_advance(uvs__crew_t* crew) {
  int32_t state = uvs__crew_state(crew);

  if ((state == UVS_STATE_SHUTDOWN || state == UVS_STATE_ABORTING) &&
      all_threads_settled(crew) && all_jobs_ended(crew)) {
    state = UVS_STATE_TIDYING;
    atomic_store(&crew->state, state);
    for (int i = 0; i < uvs__crew_span(crew); i++)
      uvs__idle_rouse(&crew->workers[i]);
  }

  if (state == UVS_STATE_TIDYING && crew->present == 0) {
    atomic_store(&crew->state, UVS_STATE_TERMINATED);
    uv_cond_broadcast(&crew->changed);
    uvs__loop_call(&crew->host, &crew->terminated_chore, crew->on_terminated);
  }
}

void uvs__crew_review(uvs__crew_t* crew) {
  uv_mutex_lock(&crew->mutex);
  uvs__crew_advance(crew);
  uv_mutex_unlock(&crew->mutex);
}

bool uvs__crew_set_settled(uvs__worker_t* worker, int state) {
  uvs__crew_t* crew = worker->executor.crew;
  bool goes_on;

  uv_mutex_lock(&crew->mutex);
  worker->settled_in = state;
  uvs__crew_advance(crew);
  goes_on = uvs__crew_state(crew) < UVS_STATE_TIDYING;
  uv_mutex_unlock(&crew->mutex);
  return goes_on;
}

bool uvs__crew_enter_unless_ended(uvs__crew_t* crew) {
  bool entered;

  uv_mutex_lock(&crew->mutex);
  entered = uvs__crew_state(crew) < UVS_STATE_TIDYING;
  if (entered)
    uvs__crew_count(crew, UVS__HOLDS, 1);
  uv_mutex_unlock(&crew->mutex);
  return entered;
}

/* False if it had got that far already. */
static bool enter_state(uvs__crew_t* crew, int32_t state) {
  int32_t was;
  bool news;

  uv_mutex_lock(&crew->mutex);
  was = uvs__crew_state(crew);
  news = state == UVS_STATE_ABORTING ? uvs__crew_doom(crew) == UVS__SPARED
                                     : was < state;

  uvs__room_close(&crew->room);
  if (news && state == UVS_STATE_ABORTING) {
    crew->aborted_at = uv_hrtime();
    atomic_store(&crew->doom, UVS__ABORTED);
    uvs__loop_call(&crew->host, &crew->aborted_chore, crew->on_aborted);
  }
  if (was < state)
    atomic_store(&crew->state, state);
  uv_mutex_unlock(&crew->mutex);
  return news;
}

static void stop_waiting(uvs__crew_t* crew) {
  uvs__list_t timers = {NULL};

  uvs__room_dismiss(crew);
  uvs__crew_each_executor(crew, uvs__timers_claim_refused, &timers);
  uvs__drop_claimed(&timers, UV_ECANCELED);
  uvs__crew_wake_all(crew);
  uvs__crew_review(crew);
}

void uvs__crew_shutdown(uvs__crew_t* crew) {
  if (enter_state(crew, UVS_STATE_SHUTDOWN))
    stop_waiting(crew);
}

void uvs__crew_abort(uvs__crew_t* crew) {
  if (!enter_state(crew, UVS_STATE_ABORTING))
    return;

  /* Room waiters first, which the emptied queue would otherwise serve. */
  stop_waiting(crew);
  uvs__drop_all_queued(crew);
}

bool uvs__crew_wait(uvs__crew_t* crew, uint64_t deadline) {
  bool cancellable = uvs__thread_allow_cancel(false);
  bool terminated;

  uv_mutex_lock(&crew->mutex);
  do
    terminated = uvs__crew_state(crew) == UVS_STATE_TERMINATED;
  while (!terminated &&
         uvs__wait_signalled(&crew->changed, &crew->mutex, deadline));
  uv_mutex_unlock(&crew->mutex);
  uvs__thread_allow_cancel(cancellable);
  return terminated;
}
