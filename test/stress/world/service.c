#include "stress/world/service.h"

#include <stdlib.h>

#include "stress/world/action.h"
#include "stress/world/oracle.h"

enum { SERVICES = 2, MAX_CONSUMERS = 3, MAX_BATCH = 4 };

typedef struct {
  uvs_item_t item;
  int producer;
  uint64_t number; /* among its producer's; 0 if its order is not promised */
} item_t;

/* Not atomic, so that ThreadSanitizer checks that its cycles are ordered. */
typedef struct {
  rng_t rng;
  bool in_cycle;
  bool error_owed;
  uint64_t taken[PRODUCERS][PRIORITIES];
} consumer_t;

typedef struct {
  uvs_service_t* service;
  uvs_service_options_t options;
  target_t* target;
  consumer_t consumers[MAX_CONSUMERS];

  /* One thread at a time controls it, and owns the three fields below. */
  atomic_bool controlled;
  uvs_future_t* paused;
  uvs_future_t* stopped;
  int runs;

  atomic_bool must_not_cycle; /* a pause has taken hold */
  atomic_bool may_drop_queue; /* the stop is no drain */
  atomic_int stops;           /* raised before each stop */
  atomic_int restarts;        /* raised after each restart */

  /* Hooks write these, and the library must order them with the cycles. */
  int starts, exits;
  int exit_status;

  atomic_int active;
  atomic_ullong cycles, errors, pushed, rejected, taken, dropped;
} service_t;

static service_t services[SERVICES];

static bool may_lose_executor(const service_t* self) {
  return world.stopping || may_be_degraded(self->target);
}

static void finish_item(uvs_item_t* item) {
  free(item);
  oracle_finished();
}

static void take_items(service_t* self,
                       consumer_t* consumer,
                       uvs_cycle_t* cycle) {
  uvs_item_t* items[MAX_BATCH];
  size_t max = 1 + (size_t) rng_below(&consumer->rng, MAX_BATCH);
  size_t count = uvs_cycle_take(cycle, items, max);
  int priority = UVS_PRIORITY_CRITICAL;

  REQUIRE(count <= max);
  self->taken += count;
  for (size_t i = 0; i < count; i++) {
    const item_t* item = (item_t*) items[i];

    REQUIRE(items[i]->data == self && items[i]->priority <= priority);
    priority = items[i]->priority;
    if (item->number != 0)
      oracle_in_order(consumer->taken[item->producer], priority, item->number);
    finish_item(items[i]);
  }
}

static int on_cycle(uvs_cycle_t* cycle, void* data) {
  service_t* self = data;
  int index = uvs_cycle_consumer(cycle);
  consumer_t* consumer;

  REQUIRE(index >= 0 && index < self->options.consumers);
  consumer = &self->consumers[index];
  oracle_enter(self->target, false);
  self->active++;
  self->cycles++;
  REQUIRE(!self->must_not_cycle);
  REQUIRE_EQ(self->starts, self->exits + 1);
  REQUIRE(!consumer->in_cycle && !consumer->error_owed);
  consumer->in_cycle = true;

  take_items(self, consumer, cycle);
  act_in_callback(&consumer->rng);
  consumer->error_owed = one_in(&consumer->rng, 32);
  if (one_in(&consumer->rng, 32))
    REQUIRE_OK(uvs_cycle_sleep(cycle, 1));

  consumer->in_cycle = false;
  self->active--;
  oracle_leave(self->target);
  return consumer->error_owed ? UV_EIO : 0;
}

static int on_run_start(void* data) {
  service_t* self = data;

  oracle_check_place(self->target, true);
  REQUIRE_EQ(self->starts++, self->exits);
  return 0;
}

static void on_error(int status, int consumer, void* data) {
  service_t* self = data;

  oracle_check_place(self->target, true);
  REQUIRE_EQ(status, UV_EIO);
  REQUIRE(self->consumers[consumer].error_owed);
  self->consumers[consumer].error_owed = false;
  self->errors++;
}

static void on_drop(uvs_item_t* item, int status, void* data) {
  service_t* self = data;

  REQUIRE(item->data == self);
  if (status == UV_ENOBUFS) {
    REQUIRE(self->options.full_policy >= UVS_FULL_DISCARD);
  } else {
    REQUIRE_EQ(status, UV_ECANCELED);
    REQUIRE(self->may_drop_queue || may_lose_executor(self));
    REQUIRE_EQ(self->starts, self->exits + 1);
  }
  self->dropped++;
  finish_item(item);
}

static void on_run_exit(int status, void* data) {
  service_t* self = data;

  oracle_check_place(self->target, true);
  REQUIRE_EQ(self->active, 0);
  REQUIRE_EQ(++self->exits, self->starts);
  if (status == 0)
    REQUIRE(self->stops > self->restarts);
  else if (status == UV_ESRCH)
    REQUIRE(may_be_degraded(self->target));
  else
    REQUIRE(status == UV_ESHUTDOWN && world.stopping);
  self->exit_status = status;
}

static void push(service_t* self, rng_t* rng) {
  item_t* item = calloc(1, sizeof(*item));
  int restarts = self->restarts;
  int err;

  REQUIRE(item != NULL);
  item->item.data = self;
  item->item.priority = UVS_PRIORITY_LOW + rng_below(rng, PRIORITIES);
  item->producer = caller.producer;
  if (caller.last_number != 0)
    item->number = ++caller.last_number;

  oracle_attempt();
  err = uvs_service_push(self->service, &item->item);
  if (err == 0) {
    self->pushed++;
    oracle_accepted(self->target, false);
    return;
  }

  if (err == UV_EAGAIN) {
    REQUIRE(self->options.full_policy < UVS_FULL_DISCARD);
  } else {
    REQUIRE_EQ(err, UV_ESHUTDOWN);
    REQUIRE(self->stops > restarts || may_lose_executor(self));
  }
  self->rejected++;
  finish_item(&item->item);
}

/* A pause takes up to three calls: to ask, to see that it holds, to resume. */
static void step_pause(service_t* self, rng_t* rng) {
  int status;

  if (self->paused == NULL) {
    if (one_in(rng, 4))
      REQUIRE_OK(uvs_service_pause(self->service, &self->paused));
    return;
  }

  status = uvs_future_status(self->paused);
  REQUIRE(status == 0 || status == UVS_PENDING);
  if (status == 0 && !self->must_not_cycle) {
    self->must_not_cycle = true;
    REQUIRE_EQ(self->active, 0);
    return;
  }
  self->must_not_cycle = false;
  uvs_service_resume(self->service);
  uvs_future_release(self->paused);
  self->paused = NULL;
}

static void check_stopped(service_t* self) {
  REQUIRE_EQ(self->exits, self->runs);
  REQUIRE_EQ(uvs_future_status(self->stopped), self->exit_status);
}

static void restart(service_t* self) {
  int err;

  check_stopped(self);
  if (!target_acquire(self->target))
    return;

  self->may_drop_queue = false;
  err = uvs_service_start(self->service);
  target_release(self->target);
  if (err != 0) {
    REQUIRE(err == UV_ESRCH ? may_be_degraded(self->target)
                            : err == UV_ESHUTDOWN && world.stopping);
    return;
  }
  self->runs++;
  self->restarts++;
  uvs_future_release(self->stopped);
  self->stopped = NULL;
}

static void step_stop(service_t* self, rng_t* rng) {
  if (self->stopped != NULL) {
    if (uvs_future_status(self->stopped) != UVS_PENDING)
      restart(self);
  } else if (one_in(rng, 4)) {
    self->may_drop_queue = one_in(rng, 2);
    self->stops++;
    REQUIRE_OK(uvs_service_stop(
        self->service, self->may_drop_queue ? UVS_STOP_NOW : UVS_STOP_DRAIN));
    REQUIRE_OK(uvs_service_when_stopped(self->service, &self->stopped));
  }
}

void service_act(rng_t* rng) {
  service_t* self = &services[rng_below(rng, SERVICES)];

  if (one_in(rng, 32)) {
    uvs_service_wake(self->service);
  } else if (one_in(rng, 3) && !atomic_exchange(&self->controlled, true)) {
    if (one_in(rng, 2))
      step_pause(self, rng);
    else
      step_stop(self, rng);
    self->controlled = false;
  } else {
    push(self, rng);
  }
}

static void start(service_t* self, rng_t* rng) {
  static const int32_t policies[] = {UVS_FULL_BLOCK,
                                     UVS_FULL_REJECT,
                                     UVS_FULL_DISCARD,
                                     UVS_FULL_DISCARD_OLDEST};
  target_t* target = target_pick(rng);

  *self = (service_t){.target = target, .runs = 1};
  self->options = (uvs_service_options_t){
      .executor = target->executor,
      .backoff_ms = 1,
      .cycle = on_cycle,
      .on_start = on_run_start,
      .on_error = on_error,
      .on_drop = on_drop,
      .on_exit = on_run_exit,
      .data = self,
  };
  self->options.consumers = 1 + rng_below(rng, MAX_CONSUMERS);
  self->options.queue_capacity = 1 << rng_below(rng, 7);
  self->options.full_policy = policies[rng_below(rng, COUNT_OF(policies))];
  for (int i = 0; i < MAX_CONSUMERS; i++)
    self->consumers[i].rng = rng_split(rng);

  expect_internal_tasks(target);
  REQUIRE_OK(uvs_service_create(&self->service, &self->options));
  REQUIRE_OK(uvs_service_start(self->service));
  target_release(target);
}

void service_start_all(rng_t* rng) {
  for (int i = 0; i < SERVICES; i++)
    start(&services[i], rng);
}

static void finish(service_t* self) {
  uvs_service_stats_t stats;

  if (self->stopped == NULL)
    REQUIRE_OK(uvs_service_when_stopped(self->service, &self->stopped));
  check_stopped(self);

  uvs_service_stats(self->service, &stats);
  REQUIRE_EQ(self->taken + self->dropped, self->pushed);
  REQUIRE_EQ(stats.pushed, self->pushed);
  REQUIRE_EQ(stats.rejected, self->rejected);
  REQUIRE_EQ(stats.dropped, self->dropped);
  REQUIRE_EQ(stats.cycles, self->cycles);
  REQUIRE_EQ(stats.errors, self->errors);
  REQUIRE_EQ(stats.queue_depth, 0);
  REQUIRE_EQ(stats.consumers, 0);

  uvs_future_release(self->paused);
  uvs_future_release(self->stopped);
  uvs_service_destroy(self->service);
}

void service_finish_all(void) {
  for (int i = 0; i < SERVICES; i++)
    finish(&services[i]);
}
