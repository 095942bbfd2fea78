/* What the twins do that libuv has no word for: executors, reports and drops.
 */
#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"
#include "support/interpose.h"

enum { FS, LOOKUP, NAMEINFO, RANDOM, TWINS };

static atomic_int answers;
static int last_status;
static uv_loop_t* answered_on;
static uv_fs_t fs_req;
static latch_t gate;
static int naming_is_stuck;

static void answer(int status) {
  last_status = status;
  answered_on = uvs_current_loop();
  answers++;
}

static void on_fs(uv_fs_t* req) {
  int result = (int) req->result;

  uv_fs_req_cleanup(req);
  answer(result);
}

static void on_addrinfo(uv_getaddrinfo_t* req,
                        int status,
                        struct addrinfo* list) {
  (void) req;
  REQUIRE_EQ(list != NULL, status == 0);
  uv_freeaddrinfo(list);
  answer(status);
}

static void on_nameinfo(uv_getnameinfo_t* req,
                        int status,
                        const char* host,
                        const char* service) {
  (void) req;
  REQUIRE_EQ(host != NULL && service != NULL, status == 0);
  answer(status);
}

static void on_random(uv_random_t* req, int status, void* buf, size_t size) {
  (void) req;
  REQUIRE(buf != NULL && size == 1);
  answer(status);
}

static int submit(int twin, uvs_executor_t* executor, uv_loop_t* loop) {
  static uv_getaddrinfo_t lookup;
  static uv_getnameinfo_t naming;
  static uv_random_t random;
  static char byte;
  struct sockaddr_in ip4;

  REQUIRE_OK(uv_ip4_addr("127.0.0.1", 1, &ip4));
  switch (twin) {
    case FS:
      return uvs_fs_stat(executor, loop, &fs_req, "/", on_fs);
    case LOOKUP:
      return uvs_getaddrinfo(
          executor, loop, &lookup, on_addrinfo, "127.0.0.1", NULL, NULL);
    case NAMEINFO:
      return uvs_getnameinfo(executor,
                             loop,
                             &naming,
                             on_nameinfo,
                             (const struct sockaddr*) &ip4,
                             NI_NUMERICHOST | NI_NUMERICSERV);
    default:
      return uvs_random(executor, loop, &random, &byte, 1, 0, on_random);
  }
}

TEST_EACH(every_kind_of_executor_runs_it, TWINS) {
  uvs_executor_t* serial;

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(uvs_serial_create(&serial, fx.sched));
  for (int kind = 0; kind <= KIND_HOST + 1; kind++) {
    REQUIRE_OK(submit(
        _i, kind > KIND_HOST ? serial : executor_of_kind(kind), fx.loop));
    REQUIRE_EQ(answers, kind);
    RUN_UNTIL(answers == kind + 1);
    REQUIRE_OK(last_status);
  }
  REQUIRE_OK(uvs_executor_close(serial, NULL, NULL));
  fixture_finish();
}

static uv_loop_t* private_loop;

static void submit_from_private_loop(uvs_task_t* task) {
  private_loop = uvs_current_loop();
  REQUIRE_OK(submit(*(int*) task->data, fx.pool, private_loop));
}

TEST_EACH(a_private_loop_gets_its_answer, TWINS) {
  uvs_task_t task = {.data = &_i};

  fixture_start((uvs_options_t){.threads = 2});
  REQUIRE_OK(
      uvs_post(uvs_worker(fx.sched, 1), &task, submit_from_private_loop));
  RUN_UNTIL(answers == 1);
  REQUIRE_OK(last_status);
  REQUIRE(answered_on != NULL && answered_on == private_loop);
  fixture_finish();
}

TEST_EACH(no_executor_means_libuvs_pool, TWINS) {
  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(submit(_i, NULL, fx.loop));
  RUN_UNTIL(answers == 1);
  REQUIRE_OK(last_status);
  fixture_finish();
}

TEST_EACH(a_refused_request_gets_no_callback, TWINS) {
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(submit(_i, fx.pool, NULL), UV_EINVAL);
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  REQUIRE_EQ(submit(_i, fx.pool, fx.loop), UV_ESHUTDOWN);
  REQUIRE(fs_req.path == NULL);
  fixture_finish();
  REQUIRE_EQ(answers, 0);
}

TEST(a_null_path_is_refused) {
  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_fs_stat(fx.pool, fx.loop, &fs_req, NULL, on_fs), UV_EINVAL);
  REQUIRE_EQ(uvs_fs_link(fx.pool, fx.loop, &fs_req, "a", NULL, on_fs),
             UV_EINVAL);
  uv_fs_req_cleanup(&fs_req);
  fixture_finish();
  REQUIRE_EQ(answers, 0);
}

TEST_EACH(an_abort_cancels_it_as_libuv_would, TWINS) {
  fixture_start((uvs_options_t){.threads = 1});
  block_threads(1);
  REQUIRE_OK(submit(_i, fx.pool, fx.loop));
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  unblock_threads();
  RUN_UNTIL(answers == 1);
  REQUIRE_EQ(last_status,
             _i == LOOKUP || _i == NAMEINFO ? UV_EAI_CANCELED : UV_ECANCELED);
  fixture_finish();
}

TEST_EACH(a_discarded_request_says_so, TWINS) {
  probe_t probe = {0};

  fixture_start((uvs_options_t){
      .threads = 1, .queue_capacity = 1, .full_policy = UVS_FULL_DISCARD});
  block_threads(1);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  REQUIRE_OK(submit(_i, fx.pool, fx.loop));
  RUN_UNTIL(answers == 1);
  REQUIRE_EQ(last_status, UV_ENOBUFS);
  fixture_finish();
}

static _Thread_local int malloc_fails;

static void* failing_malloc(size_t size) {
  return malloc_fails ? NULL : malloc(size);
}

TEST_EACH(a_lack_of_memory_is_returned, TWINS) {
  REQUIRE_OK(uvs_replace_allocator(failing_malloc, realloc, calloc, free));
  fixture_start((uvs_options_t){.threads = 1});
  malloc_fails = 1;
  REQUIRE_EQ(submit(_i, fx.pool, fx.loop), UV_ENOMEM);
  malloc_fails = 0;
  fixture_finish();
  REQUIRE_EQ(answers, 0);
}

static void await_report(const char* label, const char* subject) {
  recorded_event_t event;

  RUN_UNTIL(recorded(UVS_EVENT_SLOW_TASK).count > 0);
  event = recorded(UVS_EVENT_SLOW_TASK);
  ck_assert_str_eq(event.label, label);
  ck_assert_msg(strstr(event.message, subject) != NULL, "%s", event.message);
}

static const uvs_options_t watchful = {.threads = 1,
                                       .watchdog_interval_ms = 2,
                                       .task_timeout_ms = 5};

INTERPOSE(uv_fs_access);
int interposed_uv_fs_access(uv_loop_t* loop,
                            uv_fs_t* req,
                            const char* path,
                            int mode,
                            uv_fs_cb cb) {
  if (strncmp(path, "stuck", strlen("stuck")) == 0)
    latch_wait(&gate);
  return REAL(uv_fs_access)(loop, req, path, mode, cb);
}

TEST(a_slow_file_call_is_reported_with_its_path_as_text) {
  fixture_start(watchful);
  REQUIRE_OK(
      uvs_fs_access(fx.pool, fx.loop, &fs_req, "stuck %s%n\nx", F_OK, on_fs));
  await_report("uv_fs_access", "on \"stuck %s%n\\x0ax\"");
  latch_open(&gate);
  RUN_UNTIL(answers == 1);
  REQUIRE_EQ(last_status, UV_ENOENT);
  fixture_finish();
}

TEST(the_path_goes_with_its_request) {
  probe_t probe = {.task.label = "later", .gate = &gate};

  fixture_start(watchful);
  REQUIRE_OK(submit(FS, fx.pool, fx.loop));
  RUN_UNTIL(answers == 1);
  REQUIRE_OK(probe_submit(fx.pool, &probe));
  RUN_UNTIL(strstr(recorded(UVS_EVENT_SLOW_TASK).message,
                   "running later for") != NULL);
  latch_open(&gate);
  fixture_finish();
}

INTERPOSE(uv_getnameinfo);
int interposed_uv_getnameinfo(uv_loop_t* loop,
                              uv_getnameinfo_t* req,
                              uv_getnameinfo_cb cb,
                              const struct sockaddr* addr,
                              int flags) {
  if (naming_is_stuck)
    latch_wait(&gate);
  return REAL(uv_getnameinfo)(loop, req, cb, addr, flags);
}

TEST(a_slow_reverse_lookup_is_reported_with_its_address) {
  naming_is_stuck = 1;
  fixture_start(watchful);
  REQUIRE_OK(submit(NAMEINFO, fx.pool, fx.loop));
  await_report("uv_getnameinfo", "on \"127.0.0.1\"");
  latch_open(&gate);
  RUN_UNTIL(answers == 1);
  REQUIRE_OK(last_status);
  fixture_finish();
}

INTERPOSE(uv_getaddrinfo);
int interposed_uv_getaddrinfo(uv_loop_t* loop,
                              uv_getaddrinfo_t* req,
                              uv_getaddrinfo_cb cb,
                              const char* node,
                              const char* service,
                              const struct addrinfo* hints) {
  if (strcmp(node, "stuck.invalid") != 0)
    return REAL(uv_getaddrinfo)(loop, req, cb, node, service, hints);
  latch_wait(&gate);
  return UV_EAI_AGAIN;
}

TEST(a_slow_lookup_is_reported_with_its_host) {
  uv_getaddrinfo_t req;

  fixture_start(watchful);
  REQUIRE_OK(uvs_getaddrinfo(
      fx.pool, fx.loop, &req, on_addrinfo, "stuck.invalid", NULL, NULL));
  await_report("uv_getaddrinfo", "on \"stuck.invalid\"");
  latch_open(&gate);
  RUN_UNTIL(answers == 1);
  REQUIRE_EQ(last_status, UV_EAI_AGAIN);
  fixture_finish();
}
