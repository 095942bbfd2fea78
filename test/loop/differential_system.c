/* Descriptors, signals, processes, files and requests to libuv's global pool
 * behave on a private loop as on a plain one. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/script.h"

static union uv_any_handle watcher;
static int calls;

static void close_at_second_call(void) {
  if (++calls % 2 == 0)
    script_close_last(&watcher);
}

/* ---- A descriptor ---- */

static uv_os_sock_t sockets[2];

static void on_readable(uv_poll_t* handle, int status, int events) {
  char byte;

  (void) handle;
  REQUIRE_OK(status);
  REQUIRE_EQ(events, UV_READABLE);
  REQUIRE_EQ(socket_read(sockets[0], &byte, 1), 1);
  script_log("readable %c", byte);
  close_at_second_call();
}

static void start_poll(uv_loop_t* loop) {
  REQUIRE_OK(uv_poll_init_socket(loop, &watcher.poll, sockets[0]));
  REQUIRE_OK(uv_poll_start(&watcher.poll, UV_READABLE, on_readable));
}

static void write_twice(void) {
  socket_write(sockets[1], "a", 1);
  script_await("readable a");
  socket_write(sockets[1], "b", 1);
}

TEST_EACH(a_polled_descriptor, SCRIPT_STARTS) {
  /* On Windows, this also starts Winsock. */
  REQUIRE(uv_default_loop() != NULL);
  REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, sockets, 0, 0));
  script_compare((script_t){.set_up = start_poll, .drive = write_twice}, _i);
}

/* ---- A signal ---- */

#if HAS_SIGNALS
static void on_signal(uv_signal_t* handle, int number) {
  (void) handle;
  REQUIRE_EQ(number, SIGUSR1);
  script_log("signal");
  close_at_second_call();
}

static void start_signal(uv_loop_t* loop) {
  REQUIRE_OK(uv_signal_init(loop, &watcher.signal));
  REQUIRE_OK(uv_signal_start(&watcher.signal, on_signal, SIGUSR1));
}

static void raise_twice(void) {
  REQUIRE_OK(raise(SIGUSR1));
  script_await("signal");
  REQUIRE_OK(raise(SIGUSR1));
}

TEST_EACH(a_signal, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_signal, .drive = raise_twice}, _i);
}
#else
SKIP(a_signal, HAS_SIGNALS)
#endif

/* ---- A process ---- */

static uv_file fds[2];

static void on_process_exit(uv_process_t* process, int64_t code, int number) {
  script_log("exit %d, signal %d", (int) code, number);
  script_close_last(process);
}

/* The signal ends the shell unless it inherited a mask that blocks it. */
static void start_process(uv_loop_t* loop) {
#if HAS_POSIX
  char* args[] = {"/bin/sh", "-c", "read line; kill -TERM $$; exit 3", NULL};
#else
  char* args[] = {"cmd", "/c", "set /p line=& exit 3", NULL};
#endif
  uv_stdio_container_t input = {.flags = UV_INHERIT_FD, .data.fd = fds[0]};
  const uv_process_options_t options = {.file = args[0],
                                        .args = args,
                                        .stdio = &input,
                                        .stdio_count = 1,
                                        .exit_cb = on_process_exit};

  REQUIRE_OK(uv_spawn(loop, &watcher.process, &options));
}

static void write_line(void) {
  file_write(fds[1], "\n", 1);
}

TEST_EACH(a_child_process, SCRIPT_STARTS) {
  REQUIRE_OK(uv_pipe(fds, 0, 0));
  script_compare((script_t){.set_up = start_process, .drive = write_line}, _i);
}

/* ---- Files ---- */

static void compare_in_directory(script_t script, int start) {
  enter_temporary_directory();
  script_compare(script, start);
  leave_temporary_directory();
}

static void create_entry(void) {
  uv_fs_t req;

  REQUIRE_OK(uv_fs_mkdir(NULL, &req, "entry", 0700, NULL));
  uv_fs_req_cleanup(&req);
}

static void remove_entry(void) {
  uv_fs_t req;

  REQUIRE_OK(uv_fs_rmdir(NULL, &req, "entry", NULL));
  uv_fs_req_cleanup(&req);
}

static void on_fs_event(uv_fs_event_t* handle,
                        const char* name,
                        int events,
                        int status) {
  (void) handle;
  (void) events;
  REQUIRE_OK(status);
  script_log("%s changed", name);
  close_at_second_call();
}

static void start_fs_event(uv_loop_t* loop) {
  REQUIRE_OK(uv_fs_event_init(loop, &watcher.fs_event));
  REQUIRE_OK(uv_fs_event_start(&watcher.fs_event, on_fs_event, ".", 0));
}

static void create_and_remove(void) {
  create_entry();
  script_await("entry changed");
  remove_entry();
}

TEST_EACH(a_watched_directory, (HAS_FS_EVENTS ? SCRIPT_STARTS : 0)) {
  compare_in_directory(
      (script_t){.set_up = start_fs_event, .drive = create_and_remove}, _i);
}

static void on_fs_poll(uv_fs_poll_t* handle,
                       int status,
                       const uv_stat_t* before,
                       const uv_stat_t* now) {
  (void) handle;
  (void) before;
  (void) now;
  script_log("%s", status == 0 ? "present" : uv_err_name(status));
  if (status == 0) {
    remove_entry();
    script_close_last(&watcher);
  }
}

static void start_fs_poll(uv_loop_t* loop) {
  REQUIRE_OK(uv_fs_poll_init(loop, &watcher.fs_poll));
  REQUIRE_OK(uv_fs_poll_start(&watcher.fs_poll, on_fs_poll, "entry", 2));
}

static void create_when_missed(void) {
  script_await("ENOENT");
  create_entry();
}

TEST_EACH(a_polled_path, SCRIPT_STARTS) {
  compare_in_directory(
      (script_t){
          .set_up = start_fs_poll, .drive = create_when_missed, .no_phases = 1},
      _i);
}

/* ---- Requests, with no handle to keep the loop alive ---- */

static void on_random(uv_random_t* req, int status, void* bytes, size_t size) {
  (void) req;
  (void) bytes;
  script_log("random %d, %zu bytes", status, size);
  script_end();
}

static void on_name(uv_getnameinfo_t* req,
                    int status,
                    const char* host,
                    const char* service) {
  static uv_random_t next;
  static char bytes[8];

  REQUIRE_OK(status);
  script_log("name %s:%s", host, service);
  REQUIRE_OK(uv_random(req->loop, &next, bytes, sizeof(bytes), 0, on_random));
}

static void on_address(uv_getaddrinfo_t* req,
                       int status,
                       struct addrinfo* found) {
  static uv_getnameinfo_t next;

  REQUIRE_OK(status);
  script_log("address");
  REQUIRE_OK(uv_getnameinfo(req->loop,
                            &next,
                            on_name,
                            found->ai_addr,
                            NI_NUMERICHOST | NI_NUMERICSERV));
  uv_freeaddrinfo(found);
}

static void on_access(uv_fs_t* req) {
  static uv_getaddrinfo_t next;
  const struct addrinfo hints = {.ai_family = AF_INET,
                                 .ai_flags = AI_NUMERICHOST};

  script_log("access %d", (int) req->result);
  uv_fs_req_cleanup(req);
  REQUIRE_OK(
      uv_getaddrinfo(req->loop, &next, on_address, "127.0.0.1", NULL, &hints));
}

static void do_nothing(uv_work_t* req) {
  (void) req;
}

static void after_work(uv_work_t* req, int status) {
  static uv_fs_t next;

  script_log("after work %d", status);
  REQUIRE_OK(uv_fs_access(req->loop, &next, "/", F_OK, on_access));
}

static void start_requests(uv_loop_t* loop) {
  static uv_work_t req;

  REQUIRE_OK(uv_queue_work(loop, &req, do_nothing, after_work));
}

TEST_EACH(requests_to_the_global_pool, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_requests}, _i);
}
