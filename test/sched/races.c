/* A submission that races the end of its scheduler is refused or completed,
 * never stranded, and never touches a loop that has been closed. */
#include "support/fixture.h"
#include "support/race.h"

enum { ROUNDS = 90, PRODUCERS = 3, TASKS = 400 };
enum { SHUTDOWN, ABORT, CLOSE };

typedef struct {
  uv_thread_t thread;
  uvs_sched_t* sched;
  uvs_executor_t* executor;
  uvs_executor_t* reply_to;
  probe_t probes[TASKS];
  int accepted;
} producer_t;

static producer_t producers[PRODUCERS];
static atomic_int attempts;

static int is_post(int i) {
  return i % 3 == 0;
}

static void produce(void* arg) {
  producer_t* self = arg;
  int err = 0;

  while (err == 0 && self->accepted < TASKS) {
    probe_t* probe = &self->probes[self->accepted];

    probe->task.reply_to = self->reply_to;
    attempts++;
    err = is_post(self->accepted) ? probe_post(self->executor, probe)
                                  : probe_submit(self->executor, probe);
    self->accepted += err == 0;
    /* So that producers are at work whenever the test's thread gets a CPU. */
    if (self->accepted % 16 == 0)
      wait_pause(uv_hrtime());
  }
  REQUIRE(err == 0 || err == UV_ESHUTDOWN);
  uvs_sched_release(self->sched);
}

static void start_producers(int round) {
  attempts = 0;
  for (int i = 0; i < PRODUCERS; i++) {
    producers[i] = (producer_t){
        .sched = fx.sched,
        .executor = executor_of_kind(i),
        .reply_to = executor_of_kind(round % 3),
    };
    uvs_sched_retain(fx.sched);
    producers[i].thread = thread_start(produce, &producers[i]);
  }
}

static void check_producer(producer_t* producer, int how) {
  thread_join(producer->thread);
  for (int i = 0; i < TASKS; i++) {
    probe_t* probe = &producer->probes[i];
    int accepted = i < producer->accepted;

    REQUIRE_EQ(probe->dones, accepted && !is_post(i));
    REQUIRE(probe->status == 0 ||
            (probe->status == UV_ECANCELED && how == ABORT));
    REQUIRE_EQ(probe->works, accepted && probe->status == 0);
  }
}

TEST_EACH(submit_against_shutdown_abort_and_close, 6) {
  int how = _i % 3;
  int interrupted = 0; /* producers that were accepted, and then refused */

  RACE_UNTIL(round, ROUNDS, interrupted > 0) {
    fixture_start(
        (uvs_options_t){.threads = 2, .queue_capacity = _i < 3 ? 0 : 4});
    start_producers(round);
    WAIT_UNTIL(attempts > round % ROUNDS);
    if (how == SHUTDOWN)
      REQUIRE_OK(uvs_sched_shutdown(fx.sched));
    if (how == ABORT)
      REQUIRE_OK(uvs_sched_abort(fx.sched));
    fixture_finish();
    for (int i = 0; i < PRODUCERS; i++) {
      check_producer(&producers[i], how);
      interrupted += producers[i].accepted > 0 && producers[i].accepted < TASKS;
    }
  }
}

/* The abort wins if it cancels a task that the close would have run. */
enum { ABORT_FIRST, CLOSE_FIRST };

static race_t race;

static void stop_then_release(void* sched) {
  int err;

  race_delay(&race, ABORT_FIRST);
  err = uvs_sched_shutdown(sched);
  REQUIRE(err == 0 || err == UV_EALREADY);
  err = uvs_sched_abort(sched);
  REQUIRE(err == 0 || err == UV_EALREADY);
  REQUIRE_OK(uvs_sched_wait(sched, DEADLINE_MS));
  uvs_sched_release(sched);
}

TEST(shutdown_abort_and_wait_against_close) {
  RACE_UNTIL(round, 150, race_both_won(&race)) {
    probe_t probes[8] = {0};
    uv_thread_t stoppers[2];
    int cancelled = 0;

    fixture_start((uvs_options_t){.threads = 2});
    for (int i = 0; i < 8; i++)
      REQUIRE_OK(probe_submit(executor_of_kind(i % 3), &probes[i]));
    for (int i = 0; i < 2; i++) {
      uvs_sched_retain(fx.sched);
      stoppers[i] = thread_start(stop_then_release, fx.sched);
    }
    race_delay(&race, CLOSE_FIRST);
    fixture_finish();
    for (int i = 0; i < 2; i++)
      thread_join(stoppers[i]);
    for (int i = 0; i < 8; i++) {
      REQUIRE_EQ(probes[i].dones, 1);
      REQUIRE_EQ(probes[i].status, probes[i].works == 1 ? 0 : UV_ECANCELED);
      cancelled += probes[i].works == 0;
    }
    race_won(&race, cancelled > 0 ? ABORT_FIRST : CLOSE_FIRST);
  }
}
