/* Two threads give an idle loop work at once, and the first stalls just before
 * it has made that loop alive. The loop's pages are read-only, so that is where
 * it faults, and the handler keeps it waiting. */
#include "support/test.h"

#if HAS_SIGNALS
#include <signal.h>
#include <sys/mman.h>

#include "support/bare_loop.h"

static atomic_int stalled;
static atomic_int resumed;
static probe_t first;

static void stall(int number) {
  (void) number;
  stalled = 1;
  while (!resumed) {
  }
}

static void post_first(void* executor) {
  REQUIRE_OK(probe_post(executor, &first));
}

/* The second goes to the same executor, or to another on that loop. */
TEST_EACH(the_second_task_keeps_the_loop_alive, 2) {
  const struct sigaction action = {.sa_handler = stall,
                                   .sa_flags = (int) SA_RESETHAND};
  uv_loop_t* loop = loop_create();
  uvs_sched_t* sched = sched_create_on(loop, (uvs_options_t){0});
  request_t second = {0};
  uv_thread_t thread;

  REQUIRE_OK(sigaction(SIGSEGV, &action, NULL));
  REQUIRE_OK(mprotect(loop, sizeof(*loop), PROT_READ));
  thread = thread_start(post_first, uvs_host(sched));
  WAIT_UNTIL(stalled);
  REQUIRE_OK(mprotect(loop, sizeof(*loop), PROT_READ | PROT_WRITE));

  REQUIRE_OK(_i ? request_queue(uvs_pool(sched), loop, &second)
                : probe_submit(uvs_pool(sched), &second.probe));
  REQUIRE(uv_loop_alive(loop));

  resumed = 1;
  thread_join(thread);
  run_to_end(loop);
  REQUIRE(first.works == 1 && second.probe.dones == 1);
  sched_finish_on(loop, sched);
}
#else
SKIP(the_second_task_keeps_the_loop_alive, HAS_SIGNALS)
#endif
