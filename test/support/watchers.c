#include "support/watchers.h"

#include "support/kinds.h"

typedef struct {
  uv_poll_t poll;
  uv_check_t check;
  uv_timer_t timer;
  uv_prepare_t prepare;
  uv_idle_t closing;
  uv_os_sock_t fds[2];
  atomic_int blocking;
  atomic_int blocked;
} watchers_t;

static watchers_t watchers[3];
static int watched_threads;

static void block(void) {
  watchers_t* own = &watchers[uvs_current_thread()];

  own->blocked = 1;
  WAIT_UNTIL(!own->blocking);
  own->blocked = 0;
}

static void on_check(uv_check_t* handle) {
  REQUIRE_OK(uv_check_stop(handle));
  block();
}

static void on_close(uv_handle_t* handle) {
  (void) handle;
  block();
}

static void on_timer(uv_timer_t* handle) {
  (void) handle;
  block();
}

static void on_prepare(uv_prepare_t* handle) {
  REQUIRE_OK(uv_prepare_stop(handle));
  block();
}

static void on_readable(uv_poll_t* handle, int status, int events) {
  watchers_t* own = (watchers_t*) handle;
  int kind;

  (void) events;
  REQUIRE_OK(status);
  REQUIRE_EQ(socket_read(own->fds[0], &kind, sizeof(kind)), sizeof(kind));
  switch (kind) {
    case IN_IO_CALLBACK:
      block();
      break;
    case IN_CHECK_CALLBACK:
      REQUIRE_OK(uv_check_start(&own->check, on_check));
      break;
    case IN_CLOSE_CALLBACK:
      REQUIRE_OK(uv_idle_init(handle->loop, &own->closing));
      uv_close((uv_handle_t*) &own->closing, on_close);
      break;
    case IN_TIMER_CALLBACK:
      REQUIRE_OK(uv_timer_start(&own->timer, on_timer, 1, 0));
      break;
    default:
      REQUIRE_OK(uv_prepare_start(&own->prepare, on_prepare));
  }
}

static void open_handles(void* arg) {
  uv_loop_t* loop = uvs_current_loop();
  watchers_t* own = arg;

  REQUIRE_OK(uv_poll_init_socket(loop, &own->poll, own->fds[0]));
  REQUIRE_OK(uv_poll_start(&own->poll, UV_READABLE, on_readable));
  REQUIRE_OK(uv_check_init(loop, &own->check));
  REQUIRE_OK(uv_timer_init(loop, &own->timer));
  REQUIRE_OK(uv_prepare_init(loop, &own->prepare));
}

static void close_handles(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) data;
  if (index >= watched_threads)
    return;

  uv_close((uv_handle_t*) &watchers[index].poll, NULL);
  uv_close((uv_handle_t*) &watchers[index].check, NULL);
  uv_close((uv_handle_t*) &watchers[index].timer, NULL);
  uv_close((uv_handle_t*) &watchers[index].prepare, NULL);
}

void watchers_start(uvs_options_t options) {
  REQUIRE(options.threads <= COUNT_OF(watchers));
  watched_threads = options.threads;
  options.on_abort = close_handles;
  fixture_start(options);
  for (int i = 0; i < watched_threads; i++) {
    REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, watchers[i].fds, 0, 0));
    call_on(uvs_worker(fx.sched, (uint64_t) i), open_handles, &watchers[i]);
  }
}

void watchers_finish(void) {
  for (int i = 0; i < watched_threads; i++)
    unblock_callback(i);
  if (!fx.closing)
    fixture_close(0);
  fixture_finish();
}

void block_in_callback(int thread, int kind) {
  watchers_t* target = &watchers[thread];

  WAIT_UNTIL(info_of_thread(thread).state == UVS_THREAD_IDLE);
  target->blocking = 1;
  socket_write(target->fds[1], &kind, sizeof(kind));
  WAIT_UNTIL(target->blocked);
}

void unblock_callback(int thread) {
  watchers[thread].blocking = 0;
  WAIT_UNTIL(!watchers[thread].blocked);
}

uvs_thread_info_t info_of_thread(int thread) {
  uvs_thread_info_t threads[COUNT_OF(watchers)];

  REQUIRE(uvs_sched_threads(fx.sched, threads, COUNT_OF(threads)) > thread);
  return threads[thread];
}
