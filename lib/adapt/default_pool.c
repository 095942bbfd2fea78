/* The process's own pools for work, files and DNS. Each is a scheduler with a
 * host of its own, made on first use. */

#include "adapt/default_pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "job/shutdown.h"
#include "sched/own_host.h"

enum { POOL_KINDS = UVS_POOL_DNS + 1 };

enum {
  LIBUV_THREADS = 4, /* in its pool, by default */
  MOST_FS_THREADS = 64,
  MOST_DNS_THREADS = 32,
  BLOCKING_KEEP_ALIVE_MS = 10000,
  STACK_SIZE = 8 << 20
};

typedef struct {
  _Atomic(uvs_sched_t*) sched;

  /* Under the registry's lock, which is not held while the pool is made. */
  uint32_t generation; /* of the process that `sched` and the next are of */
  bool being_made;
  uvs_options_t options; /* as the user gave them */
  char* name;
} default_pool_t;

static default_pool_t default_pools[POOL_KINDS];

static uvs_sched_t* sched_of_pool(const default_pool_t* pool) {
  /* Acquire pairs with the release in set_sched_of_pool(). */
  return atomic_load_explicit(&pool->sched, memory_order_acquire);
}

static void set_sched_of_pool(default_pool_t* pool, uvs_sched_t* sched) {
  atomic_store_explicit(&pool->sched, sched, memory_order_release);
}

/* A forked child starts with no pool, and with its parent's options. */
static void lock_pool(default_pool_t* pool) {
  uvs__registry_lock();
  if (pool->generation == uvs__process_generation)
    return;

  pool->generation = uvs__process_generation;
  pool->being_made = false;
  set_sched_of_pool(pool, NULL);
}

static int32_t cpus_or_libuvs_threads(void) {
  unsigned cpus = uv_available_parallelism();

  if (cpus > UVS__MOST_THREADS)
    return UVS__MOST_THREADS;
  return cpus > LIBUV_THREADS ? (int32_t) cpus : LIBUV_THREADS;
}

/* It reads UV_THREADPOOL_SIZE as libuv does: what is no number means 1, and
 * what is negative or too large means the most. */
static int32_t work_threads(void) {
  char text[256];
  size_t size = sizeof(text);
  long count;

  if (uv_os_getenv("UV_THREADPOOL_SIZE", text, &size) != 0)
    return cpus_or_libuvs_threads();

  count = strtol(text, NULL, 10);
  if (count < 0 || count > UVS__MOST_THREADS)
    return UVS__MOST_THREADS;
  return count > 0 ? (int32_t) count : 1;
}

static uvs_options_t options_for(uvs_pool_kind_t kind, uvs_options_t options) {
  static const char* const names[] = {"uv-work", "uv-fs", "uv-dns"};
  bool for_work = kind == UVS_POOL_WORK;

  if (options.name == NULL)
    options.name = names[kind];
  options.flags |= UVS_BLOCKING | UVS_OWN_HOST | UVS_LAZY_START |
                   UVS_INHERIT_SIGNALS | (for_work ? 0 : UVS_CORE_TIMEOUT);

  if (options.max_threads == 0)
    options.max_threads = options.threads;
  if (options.max_threads == 0 && for_work)
    options.max_threads = work_threads();
  if (options.max_threads == 0)
    options.max_threads =
        kind == UVS_POOL_FS ? MOST_FS_THREADS : MOST_DNS_THREADS;
  if (options.threads == 0)
    options.threads = 1;

  if (options.keep_alive_ms == 0)
    options.keep_alive_ms = for_work ? UVS_OFF : BLOCKING_KEEP_ALIVE_MS;
  if (options.stack_size == 0)
    options.stack_size = STACK_SIZE;
  if (options.queue_capacity == 0)
    options.queue_capacity = UVS_OFF;
  return options;
}

/* A loop takes descriptors, and a request must also run when none is left. */
static uvs__sched_traits_t traits_for(uvs_pool_kind_t kind) {
  return (uvs__sched_traits_t){
      .shared = true,
      .loops_on_demand = true,
      .most_unblocked = kind == UVS_POOL_WORK ? 0 : cpus_or_libuvs_threads()};
}

static uvs_sched_t* make_pool(default_pool_t* pool, uvs_pool_kind_t kind) {
  uvs_options_t options;
  uvs_sched_t* sched;
  unsigned steps = 0;

  for (lock_pool(pool); pool->being_made; lock_pool(pool)) {
    uvs__registry_unlock();
    uvs__back_off(&steps);
  }
  sched = sched_of_pool(pool);
  pool->being_made = sched == NULL;
  uvs__registry_unlock();
  if (sched != NULL)
    return sched;

  options = options_for(kind, pool->options);
  uvs__sched_create(&sched, &options, traits_for(kind));

  lock_pool(pool);
  pool->being_made = false;
  set_sched_of_pool(pool, sched);
  uvs__registry_unlock();
  return sched;
}

uvs_executor_t* uvs_default_pool(uvs_pool_kind_t kind) {
  uvs_sched_t* sched;

  if ((unsigned) kind >= POOL_KINDS)
    return NULL;

  sched = sched_of_pool(&default_pools[kind]);
  if (uvs__sched_check(sched) != 0)
    sched = make_pool(&default_pools[kind], kind);
  return sched != NULL ? uvs__engine_of(sched)->pool : NULL;
}

int uvs_default_pool_configure(uvs_pool_kind_t kind,
                               const uvs_options_t* options) {
  uvs_options_t given = options != NULL ? *options : (uvs_options_t){0};
  uvs_options_t complete;
  uvs__config_t config;
  default_pool_t* pool;
  char* name = NULL;
  int err;

  if ((unsigned) kind >= POOL_KINDS)
    return UV_EINVAL;

  complete = options_for(kind, given);
  err = uvs__config_init(&config, &complete, 0, true);
  if (err != 0)
    return err;

  if (given.name != NULL) {
    name = uvs__malloc(strlen(given.name) + 1);
    if (name == NULL)
      return UV_ENOMEM;
    given.name = memcpy(name, given.name, strlen(given.name) + 1);
  }

  pool = &default_pools[kind];
  lock_pool(pool);
  if (pool->being_made || sched_of_pool(pool) != NULL) {
    err = UV_EBUSY;
  } else {
    char* earlier = pool->name;

    pool->options = given;
    pool->name = name;
    name = earlier;
  }
  uvs__registry_unlock();
  uvs__free(name);
  return err;
}

/* False once `patience_ms` have passed in which no request has ended. */
static bool drains(uvs__engine_t* engine, uint64_t patience_ms) {
  uint64_t executed;

  uvs__engine_shut_down(engine);
  do {
    executed = uvs__counters_total(&engine->counters, UVS__EXECUTED);
    if (uvs__lifecycle_wait(engine, uvs__after_ms(uvs__now(), patience_ms)))
      return true;
  } while (uvs__counters_total(&engine->counters, UVS__EXECUTED) != executed);
  return false;
}

void uvs__default_pool_shut_down(uvs_pool_kind_t kind, uint64_t patience_ms) {
  default_pool_t* pool = &default_pools[kind];
  uvs_sched_t* sched;

  lock_pool(pool);
  sched = sched_of_pool(pool);
  /* A pool's own thread would wait for itself. */
  if (sched != NULL && uvs__engine_is_mine(uvs__engine_of(sched)))
    sched = NULL;
  if (sched != NULL)
    set_sched_of_pool(pool, NULL);
  uvs__registry_unlock();

  if (sched != NULL && drains(uvs__engine_of(sched), patience_ms))
    uvs__own_host_end_threads(sched);
}

void uvs_library_shutdown(void) {
  for (int kind = 0; kind < POOL_KINDS; kind++)
    uvs__default_pool_shut_down((uvs_pool_kind_t) kind, UVS_FOREVER);
}
