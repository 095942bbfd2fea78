#include "threads/table.h"

#include "base/alloc.h"

/* A thread counts as blocked once it has been in one call for this long. */
#define BLOCKED_AFTER_NS UVS__MS

/* Makes the rest of the engine look at the slots up to this one. */
static void use_slot(const uvs__thread_t* thread) {
  uvs__engine_t* engine = thread->threads->engine;
  int next;

  while ((next = uvs__engine_high_water(engine)) <= thread->index) {
    uvs__thread_t* unused = thread->threads->all[next];

    uvs__capacity_add_queue(&engine->capacity, &unused->local_queue);
    uvs__capacity_add_queue(&engine->capacity, &unused->mailbox.queue);
    uvs__counters_raise_high_water(&engine->counters);
  }
}

int uvs__threads_init(uvs__threads_t* threads,
                      uvs__engine_t* engine,
                      uv_thread_cb main) {
  int err;

  threads->all = uvs__malloc(uvs__config_most_slots(&engine->config) *
                             sizeof(uvs__thread_t*));
  if (threads->all == NULL)
    return UV_ENOMEM;

  err = uvs__monitor_init(&threads->table.monitor, UVS__LOCK_THREAD_TABLE);
  if (err != 0) {
    uvs__free(threads->all);
    return err;
  }

  threads->engine = engine;
  threads->main = main;
  atomic_init(&threads->table.can_grow, true);
  atomic_init(&threads->table.growth_resumes_at, UVS__NEVER);
  return 0;
}

void uvs__threads_add_slot(uvs__threads_t* threads, uvs__thread_t* thread) {
  int index = threads->table.slots++;

  thread->threads = threads;
  thread->index = index;
  uvs__queue_init(&thread->mailbox.queue, UVS__PLACE_MAILBOX);
  uvs__queue_init(&thread->local_queue, UVS__PLACE_LOCAL + (unsigned) index);
  uvs__counters_add_set(&threads->engine->counters, index, &thread->counters);
  threads->all[index] = thread;

  /* Other threads gather the pool's inbox into the first local queue. */
  if (index == 0)
    use_slot(thread);
}

void uvs__threads_destroy(uvs__threads_t* threads) {
  uvs__monitor_destroy(&threads->table.monitor);
  uvs__free(threads->all);
}

void uvs__threads_lock(uvs__threads_t* threads) {
  uvs__monitor_lock(&threads->table.monitor);
}

static uvs__thread_table_t* lock_table(uvs__threads_t* threads) {
  uvs__threads_lock(threads);
  return &threads->table;
}

void uvs__threads_unlock(uvs__threads_t* threads) {
  uvs__monitor_unlock(&threads->table.monitor);
}

static const uvs_options_t* options_of(const uvs__threads_t* threads) {
  return &threads->engine->config.options;
}

/* How many slots the pool may fill just because its threads are busy. */
static int busy_limit(const uvs__threads_t* threads) {
  const uvs_options_t* options = options_of(threads);

  return (options->flags & UVS_GROW_WHEN_FULL)
             ? options->threads + uvs__threads_joining(threads)
             : uvs__threads_limit(threads);
}

static uvs__thread_t* first_vacant(uvs__threads_t* threads, int limit) {
  for (int i = 0; i < limit; i++) {
    if (uvs__slot_state(threads->all[i]) == UVS__SLOT_VACANT)
      return threads->all[i];
  }
  return NULL;
}

/* Those in a join do not count, as they may be waiting for the pool. */
static bool none_serves_pool(const uvs__threads_t* threads) {
  return uvs__threads_live(threads) <= uvs__threads_joining(threads);
}

static void update_can_grow(uvs__threads_t* threads) {
  atomic_store(&threads->table.can_grow,
               none_serves_pool(threads) ||
                   (uvs__threads_growth_resumes_at(threads) == UVS__NEVER &&
                    first_vacant(threads, busy_limit(threads)) != NULL));
}

static void set_slot_state(uvs__thread_t* thread, uvs__slot_state_t state) {
  uvs__threads_t* threads = thread->threads;
  uvs__thread_table_t* table = &threads->table;
  uvs__slot_state_t was = atomic_exchange(&thread->slot.state, state);
  int32_t live = uvs__threads_live(threads) + (state == UVS__SLOT_LIVE) -
                 (was == UVS__SLOT_LIVE);

  atomic_store(&table->live, live);
  table->leaving += (state == UVS__SLOT_LEAVING) - (was == UVS__SLOT_LEAVING);
  if (live > table->peak)
    table->peak = live;
  update_can_grow(threads);
}

static void set_starting(uvs__thread_t* thread, bool starting) {
  uvs__thread_table_t* table = &thread->threads->table;

  table->starting += starting - thread->slot.starting;
  thread->slot.starting = starting;
  uvs__monitor_broadcast(&table->monitor);
}

int uvs__slot_open_loop(uvs__thread_t* thread) {
  bool cancellable = uvs__thread_allow_cancel(false);
  int err = thread->slot.loop == NULL
                ? uvs__private_loop_create(&thread->slot.loop)
                : 0;

  uvs__thread_allow_cancel(cancellable);
  return err;
}

void uvs__slot_adopt_loop(uvs__thread_t* thread) {
  uvs__binding_note_polling(thread->slot.loop->binding);
  uvs__parker_set_async(&thread->parker, &thread->slot.loop->async);
}

void uvs__slot_forget_loop(uvs__thread_t* thread) {
  thread->slot.loop = NULL;
}

/* A hook's loop is opened now, as a shortage later could only skip the hook. */
static bool starts_with_loop(const uvs__thread_t* thread) {
  const uvs__config_t* config = &thread->threads->engine->config;
  const uvs_options_t* options = &config->options;

  return (thread->index < options->threads && !config->loops_on_demand) ||
         options->on_thread_start != NULL || options->on_shutdown != NULL ||
         options->on_abort != NULL || options->on_thread_stop != NULL;
}

static int launch(uvs__thread_t* thread) {
  uvs__threads_t* threads = thread->threads;
  uvs__slot_t* slot = &thread->slot;
  uv_thread_t handle;
  int err = uvs__parker_prepare(&thread->parker);

  assert(uvs__holds_no_spinlock());
  if (err == 0 && starts_with_loop(thread))
    err = uvs__slot_open_loop(thread);
  if (err == 0)
    err = uvs__thread_create(&handle,
                             &threads->engine->config.thread_attributes,
                             threads->main,
                             thread);
  if (err != 0)
    return err;

  slot->predecessor = slot->handle;
  slot->has_predecessor = slot->joinable;
  slot->handle = handle;
  slot->joinable = true;
  set_starting(thread, true);
  return 0;
}

/* After an error, unlock_after_start() must follow. */
static int start_in(uvs__thread_t* thread) {
  uvs__engine_t* engine = thread->threads->engine;
  bool cancellable;
  int err = uvs__lifecycle_add_thread(engine);

  if (err != 0)
    return err;

  use_slot(thread);
  cancellable = uvs__thread_allow_cancel(false);
  err = launch(thread);
  if (err != 0 && thread->slot.loop != NULL) {
    uvs__private_loop_discard(thread->slot.loop);
    uvs__slot_forget_loop(thread);
  }
  uvs__thread_allow_cancel(cancellable);

  if (err != 0) {
    uvs__lifecycle_undo_add_thread(engine);
    return err;
  }

  uvs__retain(&engine->refs);
  set_slot_state(thread, UVS__SLOT_LIVE);
  return 0;
}

static int start_first_vacant(uvs__threads_t* threads, int limit) {
  uvs__thread_t* thread = first_vacant(threads, limit);

  return thread != NULL ? start_in(thread) : UV_ESRCH;
}

static void report_not_added(uvs__threads_t* threads, int err) {
  uvs__engine_t* engine = threads->engine;
  uvs_event_t event = {.kind = UVS_EVENT_THREAD_NOT_ADDED,
                       .level = UVS_LEVEL_WARN,
                       .thread = -1};
  char cause[64]; /* uv_strerror() leaks for a code that it does not know */

  /* The reference keeps the event from coming after the close callback. */
  if (!uvs__throttle_allows(&threads->table.failure_reports,
                            uvs__engine_now(engine)) ||
      !uvs__lifecycle_try_ref(engine))
    return;

  uvs__report(&engine->config.reporter,
              event,
              "a thread could not be added to the %d that run (%s); raise the "
              "process's limit on threads, descriptors or memory, or lower "
              "max_threads or stack_size",
              (int) uvs__threads_live(threads),
              uv_strerror_r(err, cause, sizeof(cause)));
  uvs__engine_unref_work(engine);
}

/* `err` is from start_in(). */
static void unlock_after_start(uvs__threads_t* threads, int err, bool report) {
  uvs__threads_unlock(threads);
  /* With these two, no start was tried. */
  if (err == 0 || err == UV_ESRCH || err == UV_ESHUTDOWN)
    return;

  /* Under a service's mutex no event may be raised. The watchdog tries again.
   */
  if (report && uvs__holds_no_lock())
    report_not_added(threads, err);
  uvs__lifecycle_advance(threads->engine);
}

static int start_core_threads(uvs__threads_t* threads) {
  uvs__thread_t* thread;
  int err = uvs__engine_running(threads->engine) ? 0 : UV_ESHUTDOWN;

  while (err == 0 &&
         (thread = first_vacant(threads, options_of(threads)->threads)) != NULL)
    err = start_in(thread);
  return err;
}

int uvs__threads_prestart(uvs__threads_t* threads) {
  int err;

  uvs__threads_lock(threads);
  err = start_core_threads(threads);
  unlock_after_start(threads, err, true);
  return err;
}

int uvs__threads_create(uvs__threads_t* threads, bool prestart) {
  uvs__thread_table_t* table = lock_table(threads);
  int err = prestart ? start_core_threads(threads) : 0;

  while (table->starting > 0)
    uvs__monitor_wait(&table->monitor, UVS__NEVER);
  if (err == 0)
    err = table->start_error;
  table->created = err == 0;
  unlock_after_start(threads, err, false);
  return err;
}

int32_t uvs__threads_peak(uvs__threads_t* threads) {
  int32_t peak = lock_table(threads)->peak;

  uvs__threads_unlock(threads);
  return peak;
}

/* A leaving thread counts: it looks for work again once it has gone. */
static bool pool_has_thread(const uvs__threads_t* threads) {
  return !none_serves_pool(threads) || threads->table.leaving > 0;
}

int uvs__threads_ensure(uvs__threads_t* threads, uvs__thread_t* thread) {
  bool there;
  int err = 0;

  uvs__threads_lock(threads);
  if (!uvs__engine_accepts(threads->engine)) {
    uvs__threads_unlock(threads);
    return UV_ESHUTDOWN;
  }

  if (thread == NULL) {
    if (uvs__threads_live(threads) == 0)
      err = start_first_vacant(threads, uvs__threads_limit(threads));
    there = pool_has_thread(threads);
  } else {
    if (uvs__slot_state(thread) == UVS__SLOT_VACANT)
      err = start_in(thread);
    there = err == 0 && uvs__slot_state(thread) != UVS__SLOT_DEGRADED;
  }
  unlock_after_start(threads, err, true);

  if (there)
    return 0;
  return err == UV_ESHUTDOWN ? err : UV_ESRCH;
}

static bool has_enough_unblocked(const uvs__threads_t* threads) {
  int32_t most = threads->engine->config.most_unblocked;
  int32_t unblocked = uvs__threads_live(threads);
  uint64_t now;

  if (most == 0 || unblocked < most)
    return false;

  now = uvs__now();
  for (int i = 0; i < uvs__engine_high_water(threads->engine); i++) {
    const uvs__thread_t* thread = threads->all[i];

    unblocked -= uvs__slot_state(thread) == UVS__SLOT_LIVE &&
                 uvs__runner_in_user_code(&thread->runner) &&
                 uvs__runner_since(&thread->runner) + BLOCKED_AFTER_NS <= now;
  }
  return unblocked >= most;
}

static void set_growth_resumes_at(uvs__threads_t* threads, uint64_t time) {
  atomic_store(&threads->table.growth_resumes_at, time);
  update_can_grow(threads);
}

/* One at a time: a thread that is starting asks for the next if need be. */
bool uvs__threads_grow(uvs__threads_t* threads) {
  uvs__thread_table_t* table = lock_table(threads);
  uvs_executor_t* host = threads->engine->host;
  bool pauses = false;
  bool has_thread;
  int err = 0;

  if (none_serves_pool(threads)) {
    err = start_first_vacant(threads, uvs__threads_limit(threads));
  } else if (table->starting == 0 &&
             atomic_load(&threads->idle.searching) <= 0) {
    pauses = has_enough_unblocked(threads);
    if (pauses)
      set_growth_resumes_at(threads, uvs__now() + BLOCKED_AFTER_NS);
    else
      err = start_first_vacant(threads, busy_limit(threads));
  }
  has_thread = pool_has_thread(threads);
  unlock_after_start(threads, err, true);

  if (pauses)
    host->ops->notify(host);
  return has_thread;
}

void uvs__threads_resume_growth(uvs__threads_t* threads) {
  uvs__threads_lock(threads);
  set_growth_resumes_at(threads, UVS__NEVER);
  uvs__threads_unlock(threads);
}

bool uvs__threads_add(uvs__threads_t* threads) {
  int err;

  uvs__threads_lock(threads);
  err = start_first_vacant(threads, uvs__threads_limit(threads));
  unlock_after_start(threads, err, true);
  return err == 0;
}

static void count_joins(uvs__threads_t* threads, int32_t change) {
  atomic_fetch_add(&threads->table.joining, change);
  update_can_grow(threads);
}

int uvs__threads_begin_join(uvs__threads_t* threads) {
  int err = 0;

  assert(threads->table.slots > uvs__threads_limit(threads));
  count_joins(threads, 1);
  if (!pool_has_thread(threads))
    err = start_first_vacant(threads, uvs__threads_limit(threads));
  if (err != 0)
    count_joins(threads, -1);
  unlock_after_start(threads, err, true);
  return err;
}

void uvs__threads_end_join(uvs__threads_t* threads) {
  uvs__threads_lock(threads);
  count_joins(threads, -1);
  uvs__threads_unlock(threads);
}

void uvs__slot_occupy(uvs__thread_t* thread) {
  bool has_predecessor;

  /* Whoever launched this thread has the mutex until the slot is ready. */
  uvs__threads_lock(thread->threads);
  has_predecessor = thread->slot.has_predecessor;
  uvs__threads_unlock(thread->threads);

  if (has_predecessor)
    uv_thread_join(&thread->slot.predecessor);
}

void uvs__slot_started(uvs__thread_t* thread) {
  assert(thread->idle.searching);
  uvs__threads_lock(thread->threads);
  set_starting(thread, false);
  uvs__threads_unlock(thread->threads);
}

bool uvs__slot_retire(uvs__thread_t* thread) {
  bool retires;

  uvs__threads_lock(thread->threads);
  retires = uvs__engine_running(thread->threads->engine);
  if (retires)
    set_slot_state(thread, UVS__SLOT_LEAVING);
  uvs__threads_unlock(thread->threads);
  return retires;
}

int uvs__slot_replace(uvs__thread_t* thread) {
  int err;

  uvs__threads_lock(thread->threads);
  err = launch(thread);
  thread->slot.restarted |= err == 0;
  uvs__threads_unlock(thread->threads);
  return err;
}

static void mark_degraded(uvs__thread_t* thread) {
  set_slot_state(thread, UVS__SLOT_DEGRADED);
  set_starting(thread, false);
}

static void wake_worker_of(const uvs__thread_t* thread) {
  uvs_executor_t* worker = thread->threads->engine->workers[thread->index];

  worker->ops->wake(worker);
}

void uvs__slot_degrade(uvs__thread_t* thread, int err, const char* reason) {
  uvs__engine_t* engine = thread->threads->engine;
  uvs_event_t event = {.kind = UVS_EVENT_THREAD_DEGRADED,
                       .level = UVS_LEVEL_ERROR,
                       .thread = thread->index,
                       .label = uvs__runner_label(&thread->runner)};
  uvs__thread_table_t* table = lock_table(thread->threads);
  bool created = table->created;
  char cause[64];

  uvs__engine_count(engine, UVS__THREADS_DEGRADED, 1);
  if (table->start_error == 0)
    table->start_error = err;
  mark_degraded(thread);
  uvs__threads_unlock(thread->threads);

  /* Until then, the error of uvs_sched_create() says it. */
  if (created)
    uvs__report(&engine->config.reporter,
                event,
                "thread %d %s (%s) after running %s, so its worker refuses new "
                "tasks and the pool has one thread less; fix the cause and "
                "create the scheduler anew",
                thread->index,
                reason,
                uv_strerror_r(err, cause, sizeof(cause)),
                event.label != NULL ? event.label : "nothing with a label");
  wake_worker_of(thread);
}

void uvs__slot_vacate(uvs__thread_t* thread) {
  uvs__engine_t* engine = thread->threads->engine;
  int err = 0;

  assert(thread->slot.loop == NULL && uvs__self.runner == NULL);
  uvs__threads_lock(thread->threads);
  if (uvs__engine_given_up(engine)) {
    /* The threads have not waited for the replies that they are owed. */
    mark_degraded(thread);
  } else if (uvs__slot_state(thread) != UVS__SLOT_DEGRADED) {
    set_slot_state(thread, UVS__SLOT_VACANT);
    /* Jobs were accepted on the strength of a thread that was leaving. */
    if (uvs__executor_refs(engine->workers[thread->index]) != 0 &&
        uvs__engine_state(engine) < UVS_STATE_TIDYING)
      err = start_in(thread);
    if (err != 0)
      mark_degraded(thread);
  }
  uvs__threads_unlock(thread->threads);

  if (err != 0)
    uvs__slot_degrade(thread, err, "could not be started again");
  wake_worker_of(thread);
  engine->pool->ops->wake(engine->pool);

  uvs__lifecycle_remove_thread(engine, &thread->participant, false);
  uvs__release(&engine->refs);
}

bool uvs__slot_abandon(uvs__thread_t* thread) {
  uint64_t sequence = uvs__runner_sequence(&thread->runner);
  bool abandoned;

  if (uvs__usage_blocked_in_poll(&thread->usage))
    return false;

  uvs__threads_lock(thread->threads);
  abandoned = uvs__runner_abandon(&thread->runner, sequence);
  if (abandoned) {
    uvs__thread_detach(thread->slot.handle);
    thread->slot.joinable = false;
    mark_degraded(thread);
  }
  uvs__threads_unlock(thread->threads);
  return abandoned;
}

/* Returns what it was. */
static bool set_reaping(uvs__threads_t* threads, bool reaping) {
  bool was;

  uvs__threads_lock(threads);
  was = threads->table.reaping;
  threads->table.reaping = reaping;
  uvs__threads_unlock(threads);
  return was;
}

/* Without the mutex: on some systems a join waits for the thread's destructors,
 * and those may read the scheduler's stats. */
bool uvs__threads_try_join(uvs__threads_t* threads) {
  bool all_joined = true;

  assert(uvs__engine_state(threads->engine) == UVS_STATE_TERMINATED);
  if (set_reaping(threads, true))
    return false;

  for (int i = 0; i < uvs__engine_high_water(threads->engine); i++) {
    uvs__slot_t* slot = &threads->all[i]->slot;

    slot->joinable = slot->joinable && !uvs__thread_try_join(slot->handle);
    all_joined = all_joined && !slot->joinable;
  }
  set_reaping(threads, false);
  return all_joined;
}
