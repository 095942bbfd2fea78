#include "exec/slot.h"

#include "base/alloc.h"
#include "exec/heir.h"
#include "exec/idle.h"
#include "exec/thread.h"

/* How many slots the pool may fill just because its threads are busy. */
static int busy_limit(const uvs__crew_t* crew) {
  const uvs_options_t* options = &crew->options;

  return (options->flags & UVS_GROW_WHEN_FULL) ? options->threads
                                               : options->max_threads;
}

static uvs__worker_t* first_vacant(uvs__crew_t* crew, int limit) {
  for (int i = 0; i < limit; i++) {
    if (uvs__worker_life(&crew->workers[i]) == UVS__VACANT)
      return &crew->workers[i];
  }
  return NULL;
}

static void set_life(uvs__worker_t* worker, uvs__life_t life) {
  uvs__crew_t* crew = worker->executor.crew;
  uvs__life_t was = atomic_exchange(&worker->life, life);
  int32_t live =
      atomic_load(&crew->live) + (life == UVS__LIVE) - (was == UVS__LIVE);

  atomic_store(&crew->live, live);
  crew->leaving += (life == UVS__LEAVING) - (was == UVS__LEAVING);
  if (live > crew->peak)
    crew->peak = live;
  atomic_store(&crew->short_handed,
               live == 0 || first_vacant(crew, busy_limit(crew)) != NULL);
}

static void set_starting(uvs__worker_t* worker, bool starting) {
  uvs__crew_t* crew = worker->executor.crew;

  crew->starting += starting - worker->starting;
  worker->starting = starting;
  uv_cond_broadcast(&crew->changed);
}

static int launch(uvs__worker_t* worker) {
  uv_thread_t thread;
  int err;

  worker->predecessor = worker->thread;
  worker->has_predecessor = worker->joinable;
  err = uvs__thread_start(&thread,
                          worker->executor.crew->options.stack_size,
                          uvs__worker_main,
                          worker);
  if (err != 0)
    return err;

  worker->thread = thread;
  worker->joinable = true;
  set_starting(worker, true);
  return 0;
}

static int fill(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  bool cancellable;
  int err;

  if (uvs__crew_state(crew) >= UVS_STATE_TIDYING)
    return UV_ESHUTDOWN;
  if (uvs__crew_doom(crew) == UVS__GIVEN_UP)
    return UV_ESRCH;
  if (worker->index >= uvs__crew_span(crew))
    atomic_store(&crew->span, worker->index + 1);

  cancellable = uvs__thread_allow_cancel(false);
  err = uvs__private_loop_create(&worker->loop);
  if (err == 0) {
    err = launch(worker);
    if (err != 0)
      uvs__private_loop_close(worker->loop, NULL, NULL);
  }
  uvs__thread_allow_cancel(cancellable);

  if (err != 0)
    return err;

  uvs__retain(&crew->refs);
  crew->present++;
  set_life(worker, UVS__LIVE);
  return 0;
}

static bool fill_first(uvs__crew_t* crew, int limit) {
  uvs__worker_t* worker = first_vacant(crew, limit);

  return worker != NULL && fill(worker) == 0;
}

/* A leaving thread counts: it looks for work again once it has gone. */
static bool staff_pool(uvs__crew_t* crew) {
  return atomic_load(&crew->live) > 0 ||
         fill_first(crew, crew->options.max_threads) || crew->leaving > 0;
}

static bool staff_worker(uvs__worker_t* worker) {
  uvs__life_t life = uvs__worker_life(worker);

  return life == UVS__VACANT ? fill(worker) == 0 : life != UVS__DEGRADED;
}

int uvs__slots_staff_slowly(uvs_executor_t* executor) {
  uvs__crew_t* crew = executor->crew;
  int err = UV_ESHUTDOWN;

  uv_mutex_lock(&crew->mutex);
  if (uvs__crew_accepts(crew)) {
    bool staffed = executor->kind == UVS__WORKER
                       ? staff_worker(uvs__worker_of(executor))
                       : staff_pool(crew);

    err = staffed ? 0 : UV_ESRCH;
  }
  uv_mutex_unlock(&crew->mutex);
  return err;
}

int uvs__slots_prestart(uvs__crew_t* crew, bool wait) {
  uvs__worker_t* worker;
  int err;

  uv_mutex_lock(&crew->mutex);
  err = uvs__crew_state(crew) == UVS_STATE_RUNNING ? 0 : UV_ESHUTDOWN;
  while (err == 0 &&
         (worker = first_vacant(crew, crew->options.threads)) != NULL)
    err = fill(worker);

  if (wait) {
    while (crew->starting > 0)
      uv_cond_wait(&crew->changed, &crew->mutex);
    if (err == 0)
      err = crew->start_error;
  }
  uv_mutex_unlock(&crew->mutex);
  return err;
}

/* One at a time: a thread that is starting calls for the next if need be. */
void uvs__slots_reinforce(uvs__crew_t* crew) {
  bool staffed = true;

  uv_mutex_lock(&crew->mutex);
  if (atomic_load(&crew->live) == 0)
    staffed = staff_pool(crew);
  else if (crew->starting == 0 && atomic_load(&crew->pool.searching) <= 0)
    fill_first(crew, busy_limit(crew));
  uv_mutex_unlock(&crew->mutex);

  if (!staffed)
    uvs__heir_take_pool(crew);
}

bool uvs__slots_grow_when_full(uvs__crew_t* crew) {
  bool grown;

  if (!(crew->options.flags & UVS_GROW_WHEN_FULL))
    return false;

  uv_mutex_lock(&crew->mutex);
  grown = fill_first(crew, crew->options.max_threads);
  uv_mutex_unlock(&crew->mutex);
  return grown;
}

void uvs__slot_occupy(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  bool has_predecessor;

  /* Whoever launched this thread holds it until the slot is LIVE. */
  uv_mutex_lock(&crew->mutex);
  has_predecessor = worker->has_predecessor;
  uv_mutex_unlock(&crew->mutex);

  if (has_predecessor)
    uv_thread_join(&worker->predecessor);
}

void uvs__slot_started(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;

  uvs__idle_search(worker);
  uv_mutex_lock(&crew->mutex);
  set_starting(worker, false);
  uv_mutex_unlock(&crew->mutex);
}

bool uvs__slot_retire(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  bool retires;

  uv_mutex_lock(&crew->mutex);
  retires = uvs__crew_state(crew) == UVS_STATE_RUNNING;
  if (retires)
    set_life(worker, UVS__LEAVING);
  uv_mutex_unlock(&crew->mutex);
  return retires;
}

int uvs__slot_replace(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  int err;

  uv_mutex_lock(&crew->mutex);
  err = launch(worker);
  uv_mutex_unlock(&crew->mutex);
  return err;
}

static void mark_degraded(uvs__worker_t* worker) {
  set_life(worker, UVS__DEGRADED);
  set_starting(worker, false);
}

void uvs__slot_degrade(uvs__worker_t* worker, int err, const char* reason) {
  uvs__crew_t* crew = worker->executor.crew;
  uvs_event_t event = {.kind = UVS_EVENT_THREAD_DEGRADED,
                       .level = UVS_LEVEL_ERROR,
                       .thread = worker->index,
                       .label = uvs__stage_label(&worker->stage)};
  char cause[64]; /* uv_strerror() leaks for a code that it does not know */
  bool founded;

  uv_mutex_lock(&crew->mutex);
  uvs__crew_count(crew, UVS__THREADS_DEGRADED, 1);
  founded = crew->founded;
  if (crew->start_error == 0)
    crew->start_error = err;
  mark_degraded(worker);
  uv_mutex_unlock(&crew->mutex);

  /* Until then, the error of uvs_sched_create() says it. */
  if (founded)
    uvs__report(&crew->reporter,
                event,
                "thread %d %s (%s) after running %s, so its worker refuses new "
                "tasks and the pool has "
                "one thread less; fix the cause and create the scheduler anew",
                worker->index,
                reason,
                uv_strerror_r(err, cause, sizeof(cause)),
                event.label != NULL ? event.label : "nothing with a label");
  uvs__heir_take_worker(worker);
}

void uvs__slot_vacate(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  int err = 0;

  uv_mutex_lock(&crew->mutex);
  if (uvs__crew_doom(crew) == UVS__GIVEN_UP) {
    /* The threads have not waited for the replies that they are owed. */
    mark_degraded(worker);
  } else if (uvs__worker_life(worker) != UVS__DEGRADED) {
    set_life(worker, UVS__VACANT);
    /* Jobs were accepted on the strength of a thread that was leaving. */
    if (atomic_load(&worker->executor.holds) != 0 &&
        uvs__crew_state(crew) < UVS_STATE_TIDYING)
      err = fill(worker);
    if (err != 0)
      mark_degraded(worker);
  }
  uv_mutex_unlock(&crew->mutex);

  if (err != 0)
    uvs__slot_degrade(worker, err, "could not be started again");
  worker->executor.ops->wake(&worker->executor);
  uvs__pool_review(crew);

  uv_mutex_lock(&crew->mutex);
  crew->present--;
  uvs__crew_advance(crew);
  uv_mutex_unlock(&crew->mutex);
  uvs__release(&crew->refs);
}

static bool abandon(uvs__worker_t* worker) {
  uvs__crew_t* crew = worker->executor.crew;
  bool abandoned;

  uv_mutex_lock(&crew->mutex);
  abandoned = uvs__stage_abandon(&worker->stage);
  if (abandoned) {
    uvs__thread_detach(worker->thread);
    worker->joinable = false;
    crew->present--;
    mark_degraded(worker);
  }
  uv_mutex_unlock(&crew->mutex);
  return abandoned;
}

void uvs__slots_abandon(uvs__crew_t* crew,
                        void (*on_abandoned)(uvs__worker_t* worker)) {
  const int span = uvs__crew_span(crew);
  bool abandoned[UVS__MOST_THREADS];

  /* There is no telling when the last reply or stuck thread will be back. */
  if (atomic_exchange(&crew->doom, UVS__GIVEN_UP) != UVS__GIVEN_UP) {
    uvs__retain(&crew->refs);
    uvs__bury(&crew->grave);
  }

  /* All first: what follows wakes idle threads, which would then look stuck. */
  for (int i = 0; i < span; i++)
    abandoned[i] = abandon(&crew->workers[i]);

  for (int i = 0; i < span; i++) {
    if (abandoned[i]) {
      on_abandoned(&crew->workers[i]);
      uvs__stage_unwind(&crew->workers[i].stage);
      uvs__heir_take_worker(&crew->workers[i]);
    }
  }
  uvs__crew_review(crew);
}

/* Not under the mutex, which a user's thread-local destructor may yet need. */
void uvs__slots_join(uvs__crew_t* crew) {
  bool cancellable = uvs__thread_allow_cancel(false);

  uvs__lock(&crew->joining);
  for (int i = 0; i < uvs__crew_span(crew); i++) {
    if (crew->workers[i].joinable)
      uv_thread_join(&crew->workers[i].thread);
    crew->workers[i].joinable = false;
  }
  uvs__unlock(&crew->joining);
  uvs__thread_allow_cancel(cancellable);
}
