/* uvs_stream_move(), over TCP on loopback, a socket pair and a pipe. */
#include "os/stream.h"
#include "support/kinds.h"

#if HAS_POSIX
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#endif

enum { TCP, SOCKET_PAIR, PIPE, TRANSPORTS = MOVES_PIPES ? 3 : 1 };

typedef struct {
  union {
    uv_handle_t handle;
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
  };
  uv_os_sock_t peer; /* the other end, blocking */
  int status;
  place_t place;
  atomic_int calls;
} link_t;

static link_t conn;
static uvs_executor_t* target;
static int descriptors;
static int peer_closed;

static void open_link(link_t* link, int transport, uv_loop_t* loop) {
  uv_os_sock_t fds[2] = {0};

  if (transport == TCP) {
    connect_over_loopback(fds);
    REQUIRE_OK(uv_tcp_init(loop, &link->tcp));
    REQUIRE_OK(uv_tcp_open(&link->tcp, fds[0]));
  } else {
#if MOVES_PIPES
    REQUIRE_OK(transport == PIPE ? uv_pipe(fds, 0, 0)
                                 : uv_socketpair(SOCK_STREAM, 0, fds, 0, 0));
    REQUIRE_OK(uv_pipe_init(loop, &link->pipe, transport == SOCKET_PAIR));
    REQUIRE_OK(uv_pipe_open(&link->pipe, fds[0]));
#endif
  }
  link->peer = fds[1];
  link->handle.data = link;
}

static void start(int transport, uvs_options_t options) {
  /* libuv's first loop opens descriptors that last as long as the process. */
  fixture_start_loop();
  fixture_finish();
  descriptors = count_descriptors();

  options.threads = 2;
  fixture_start(options);
  target = uvs_worker(fx.sched, 0);
  conn.calls = 0;
  open_link(&conn, transport, fx.loop);
}

static void finish(int calls) {
  kind_finish();
  if (!peer_closed)
    socket_close(conn.peer);
  REQUIRE_EQ(count_descriptors(), descriptors);
  REQUIRE_EQ(conn.calls, calls);
}

static void note_and_close(uv_stream_t* stream, int status) {
  link_t* link = stream->data;

  REQUIRE(stream == &link->stream);
  REQUIRE_EQ(uv_is_closing(&link->handle), status != 0);
  link->status = status;
  link->place = place_here();
  if (status == 0) {
    REQUIRE(!uv_is_active(&link->handle));
    uv_close(&link->handle, NULL);
  }
  link->calls++;
}

static int move(void) {
  return uvs_stream_move(&conn.stream, target, note_and_close);
}

static void require_outcome(int status) {
  RUN_UNTIL(conn.calls == 1);
  REQUIRE_EQ(conn.status, status);
}

static unsigned char byte_at(uint64_t offset) {
  return (unsigned char) (offset * 0x9E3779B97F4A7C15u >> 56);
}

static uint64_t received;
static atomic_int moves;
static atomic_int ended;

static void lend_buffer(uv_handle_t* handle, size_t size, uv_buf_t* buffer) {
  static char bytes[61];

  (void) handle;
  (void) size;
  *buffer = uv_buf_init(bytes, sizeof(bytes));
}

static void check_bytes(uv_stream_t* stream, ssize_t size, const uv_buf_t* in) {
  (void) stream;
  REQUIRE(size >= 0);
  for (ssize_t i = 0; i < size; i++)
    REQUIRE_EQ((unsigned char) in->base[i], byte_at(received++));
}

/* A refused move must leave the stream as it was: open, and still reading. */
static void require_refusal(int err, uvs_executor_t* to, uvs_move_cb cb) {
  const uint64_t before = received;
  const unsigned char byte = byte_at(before);

  (void) uv_read_start(&conn.stream, lend_buffer, check_bytes);
  run_host_once();
  REQUIRE_EQ(uvs_stream_move(&conn.stream, to, cb), err);
  socket_write(conn.peer, &byte, 1);
  RUN_UNTIL(received == before + 1);
}

static void finish_unmoved(void) {
  uv_close(&conn.handle, NULL);
  finish(0);
}

enum { MOVES = 10000, STOPS = 4, TOTAL = MOVES * 100 };

static uvs_executor_t* stops[STOPS];
static uv_thread_t stop_threads[STOPS];

static void on_arrival(uv_stream_t* stream, int status);

/* Moves from inside the read callback, with more bytes waiting. */
static void read_and_move(uv_stream_t* stream,
                          ssize_t size,
                          const uv_buf_t* in) {
  if (size == UV_EOF) {
    uv_close((uv_handle_t*) stream, NULL);
    ended = 1;
    return;
  }

  check_bytes(stream, size, in);
  if (moves < MOVES)
    REQUIRE_OK(uvs_stream_move(stream, stops[moves++ % STOPS], on_arrival));
}

static void on_arrival(uv_stream_t* stream, int status) {
  uv_thread_t self = uv_thread_self();

  REQUIRE_OK(status);
  REQUIRE(stream == &conn.stream && stream->data == &conn);
  REQUIRE(uv_thread_equal(&self, &stop_threads[(moves - 1) % STOPS]));
  conn.calls++;
  REQUIRE_OK(uv_read_start(stream, lend_buffer, read_and_move));
}

static void send_everything(void* transport) {
  unsigned char bytes[1000];

  for (uint64_t sent = 0; sent < TOTAL; sent += sizeof(bytes)) {
    for (size_t i = 0; i < sizeof(bytes); i++)
      bytes[i] = byte_at(sent + i);
    if (*(int*) transport == TCP)
      socket_write(conn.peer, bytes, sizeof(bytes));
    else
      file_write((uv_file) conn.peer, bytes, sizeof(bytes));
  }
  socket_close(conn.peer);
  peer_closed = 1;
}

static void note_thread(void* thread) {
  *(uv_thread_t*) thread = uv_thread_self();
}

TEST_EACH(no_byte_or_descriptor_is_lost_over_many_moves, TRANSPORTS) {
  uv_thread_t sender;

  start(_i, (uvs_options_t){0});
  stops[0] = uvs_worker(fx.sched, 0);
  stops[1] = uvs_worker(fx.sched, 1);
  stops[2] = kind_open(ON_ATTACHED);
  stops[3] = fx.host;
  for (int i = 0; i < STOPS; i++)
    call_on(stops[i], note_thread, &stop_threads[i]);

  sender = thread_start(send_everything, &_i);
  REQUIRE_OK(uv_read_start(&conn.stream, lend_buffer, read_and_move));
  for (int goal = 0; goal < MOVES; goal += 1000)
    RUN_UNTIL(moves > goal);
  RUN_UNTIL(ended);
  thread_join(sender);
  REQUIRE_EQ(received, TOTAL);
  finish(MOVES);
}

static void on_written(uv_write_t* request, int status) {
  REQUIRE(request->handle->data == &conn);
  REQUIRE_EQ(conn.calls, 0);
  *(int*) request->data = status;
}

static int is_inherited(uv_os_sock_t socket) {
#if HAS_POSIX
  return fcntl(socket, F_GETFD) != FD_CLOEXEC;
#else
  DWORD flags;

  REQUIRE(GetHandleInformation((HANDLE) socket, &flags));
  return (flags & HANDLE_FLAG_INHERIT) != 0;
#endif
}

static void reply_and_close(uv_stream_t* stream, int status) {
  uv_buf_t second = uv_buf_init((char[]){"b"}, 1);

  REQUIRE(!uv_has_ref(&conn.handle));
  REQUIRE(stream->type == UV_TCP || conn.pipe.ipc);
  REQUIRE(!is_inherited(socket_of(stream)));
  REQUIRE_EQ(uv_try_write(stream, &second, 1), 1);
  note_and_close(stream, status);
}

TEST_EACH(finished_writes_and_settings_carry_over, 1 + MOVES_PIPES) {
  uv_buf_t first = uv_buf_init((char[]){"a"}, 1);
  int written = 1;
  uv_write_t request = {.data = &written};
  char got[3] = {0};

  start(_i, (uvs_options_t){0});
  uv_unref(&conn.handle);
  REQUIRE_OK(uv_write(&request, &conn.stream, &first, 1, on_written));
  REQUIRE_OK(uvs_stream_move(&conn.stream, target, reply_and_close));
  require_outcome(0);
  REQUIRE_OK(written);
  REQUIRE_EQ(recv(conn.peer, got, 2, MSG_WAITALL), 2);
  ck_assert_str_eq(got, "ab");
  finish(1);
}

/* A child that held it would keep the peer from seeing the close. */
TEST(no_child_inherits_it_between_the_loops) {
  uvs__connection_t saved;

  start(TCP, (uvs_options_t){0});
  REQUIRE_OK(uvs__connection_save(&saved, &conn.stream));
  REQUIRE(!is_inherited((uv_os_sock_t) saved.fd));
  uvs__connection_close(&saved);
  finish_unmoved();
}

TEST(it_keeps_the_old_loop_alive_and_may_stay_on_it) {
  start(TCP, (uvs_options_t){0});
  target = fx.host;
  REQUIRE_OK(move());
  REQUIRE_EQ(move(), UV_EINVAL);
  REQUIRE_EQ(conn.calls, 0);
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
  REQUIRE_EQ(conn.calls, 1);
  REQUIRE_OK(conn.status);
  finish(1);
}

TEST(the_old_loop_needs_no_scheduler) {
  link_t stranger = {0};
  uv_loop_t loop;

  start(TCP, (uvs_options_t){0});
  REQUIRE_OK(uv_loop_init(&loop));
  open_link(&stranger, TCP, &loop);
  REQUIRE_OK(uvs_stream_move(&stranger.stream, target, note_and_close));
  REQUIRE_OK(uv_run(&loop, UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(&loop));
  REQUIRE_EQ(stranger.calls, 1);
  REQUIRE_EQ(stranger.place.index, 0);
  socket_close(stranger.peer);
  finish_unmoved();
}

#if HAS_EPOLL
static void move_on_read(uv_stream_t* stream,
                         ssize_t size,
                         const uv_buf_t* in) {
  check_bytes(stream, size, in);
  REQUIRE_OK(move());
}

TEST(the_old_loop_stops_polling_it) {
  const unsigned char byte = byte_at(0);
  struct pollfd old_loop = {.events = POLLIN};

  start(TCP, (uvs_options_t){0});
  block_threads(1);
  REQUIRE_OK(uv_read_start(&conn.stream, lend_buffer, move_on_read));
  socket_write(conn.peer, &byte, 1);
  RUN_UNTIL(received == 1);
  socket_write(conn.peer, &byte, 1);
  old_loop.fd = uv_backend_fd(fx.loop);
  RUN_UNTIL(poll(&old_loop, 1, 5) == 0);
  finish(1);
}
#else
SKIP(the_old_loop_stops_polling_it, HAS_EPOLL)
#endif

TEST_EACH(a_full_queue_does_not_stop_it, UVS_FULL_DISCARD_OLDEST + 1) {
  probe_t filler = {0};

  start(TCP, (uvs_options_t){.queue_capacity = 1, .full_policy = _i});
  block_threads(2);
  REQUIRE_OK(probe_submit(target, &filler));
  REQUIRE_OK(move());
  run_host_for(5);
  unblock_threads();
  require_outcome(0);
  finish(1);
  REQUIRE_EQ(filler.works, 1);
}

TEST(it_is_never_evicted) {
  latch_t gate = {0};
  probe_t holder = {.gate = &gate, .task.priority = UVS_PRIORITY_HIGH};
  probe_t newcomer = {.task.priority = UVS_PRIORITY_CRITICAL};

  start(TCP,
        (uvs_options_t){.queue_capacity = 1,
                        .full_policy = UVS_FULL_DISCARD_OLDEST});
  block_threads(1);
  REQUIRE_OK(move());
  REQUIRE_OK(probe_schedule(target, &holder, 0));
  run_host_for(5);
  /* The thread then finds both due, and is held up with the move queued. */
  unblock_threads();
  WAIT_UNTIL(holder.works == 1);
  (void) probe_submit(target, &newcomer);
  latch_open(&gate);
  require_outcome(0);
  finish(1);
}

static void move_from_the_wrong_thread(void* arg) {
  (void) arg;
  REQUIRE_EQ(move(), UV_EINVAL);
}

TEST(bad_calls_are_refused) {
  start(TCP, (uvs_options_t){0});
  call_on(fx.pool, move_from_the_wrong_thread, NULL);
  REQUIRE_EQ(uvs_stream_move(NULL, target, note_and_close), UV_EINVAL);
  require_refusal(UV_EINVAL, NULL, note_and_close);
  require_refusal(UV_EINVAL, target, NULL);
  require_refusal(UV_EINVAL, fx.pool, note_and_close);
  require_refusal(UV_EINVAL, kind_open(ON_SERIAL), note_and_close);
  finish_unmoved();
}

static void never_connected(uv_stream_t* server, int status) {
  (void) server;
  test_fail(__FILE__, __LINE__, uv_err_name(status));
}

TEST(a_stream_that_is_not_connected_is_refused) {
  struct sockaddr_in address;
  uv_tcp_t tcp;
  uv_stream_t* stream = (uv_stream_t*) &tcp;

  start(TCP, (uvs_options_t){0});
  REQUIRE_OK(uv_tcp_init(fx.loop, &tcp));
  REQUIRE_EQ(uvs_stream_move(stream, target, note_and_close), UV_ENOTCONN);
  REQUIRE_OK(uv_ip4_addr("127.0.0.1", 0, &address));
  REQUIRE_OK(uv_tcp_bind(&tcp, (struct sockaddr*) &address, 0));
  REQUIRE_OK(uv_listen(stream, 1, never_connected));
  REQUIRE_EQ(uvs_stream_move(stream, target, note_and_close), UV_ENOTCONN);
  uv_close((uv_handle_t*) &tcp, NULL);
  finish_unmoved();
}

TEST(bytes_waiting_to_be_written_make_it_busy) {
  static char bytes[8 << 20];
  uv_buf_t buffer = uv_buf_init(bytes, sizeof(bytes));
  int written = 1;
  uv_write_t request = {.data = &written};
  static char sink[1 << 16];

  start(MOVES_PIPES ? SOCKET_PAIR : TCP, (uvs_options_t){0});
  REQUIRE_OK(uv_write(&request, &conn.stream, &buffer, 1, on_written));
  require_refusal(UV_EBUSY, target, note_and_close);
  while (written == 1) {
    (void) socket_try_read(conn.peer, sink, sizeof(sink));
    uv_run(fx.loop, UV_RUN_NOWAIT);
  }
  REQUIRE_OK(written);
  REQUIRE_OK(move());
  require_outcome(0);
  finish(1);
}

#if MOVES_PIPES
TEST(a_handle_waiting_to_be_accepted_makes_it_busy) {
  const unsigned char byte = byte_at(0);
  uv_buf_t buffer = uv_buf_init((char*) &byte, 1);
  uv_pipe_t sender;
  link_t sent;

  start(SOCKET_PAIR, (uvs_options_t){0});
  open_link(&sent, TCP, fx.loop);
  REQUIRE_OK(uv_pipe_init(fx.loop, &sender, 1));
  REQUIRE_OK(uv_pipe_open(&sender, dup(conn.peer)));
  REQUIRE_EQ(uv_try_write2((uv_stream_t*) &sender, &buffer, 1, &sent.stream),
             1);
  REQUIRE_OK(uv_read_start(&conn.stream, lend_buffer, check_bytes));
  RUN_UNTIL(uv_pipe_pending_count(&conn.pipe) == 1);
  REQUIRE_EQ(move(), UV_EBUSY);

  uv_close((uv_handle_t*) &sender, NULL);
  uv_close(&sent.handle, NULL);
  socket_close(sent.peer);
  finish_unmoved();
}
#else
SKIP(a_handle_waiting_to_be_accepted_makes_it_busy, MOVES_PIPES)

TEST(a_pipe_is_refused) {
  uv_file ends[2];
  uv_pipe_t pipe;

  start(TCP, (uvs_options_t){0});
  REQUIRE_OK(uv_pipe(ends, 0, 0));
  REQUIRE_OK(uv_pipe_init(fx.loop, &pipe, 0));
  REQUIRE_OK(uv_pipe_open(&pipe, ends[0]));
  REQUIRE_EQ(uvs_stream_move((uv_stream_t*) &pipe, target, note_and_close),
             UV_ENOTSUP);
  REQUIRE(!uv_is_closing((uv_handle_t*) &pipe));
  uv_close((uv_handle_t*) &pipe, NULL);
  file_close(ends[1]);
  finish_unmoved();
}
#endif

#if HAS_DESCRIPTOR_LIMIT
TEST(with_no_descriptor_to_spare_it_is_refused) {
  struct rlimit saved;
  struct rlimit few;

  start(TCP, (uvs_options_t){0});
  REQUIRE_OK(getrlimit(RLIMIT_NOFILE, &saved));
  few = (struct rlimit){STDERR_FILENO + 2, saved.rlim_max};
  REQUIRE_OK(setrlimit(RLIMIT_NOFILE, &few));
  require_refusal(UV_EMFILE, target, note_and_close);
  REQUIRE_OK(setrlimit(RLIMIT_NOFILE, &saved));
  finish_unmoved();
}
#else
SKIP(with_no_descriptor_to_spare_it_is_refused, HAS_DESCRIPTOR_LIMIT)
#endif

TEST(a_target_that_is_shutting_down_refuses) {
  start(TCP, (uvs_options_t){0});
  REQUIRE_OK(uvs_sched_shutdown(fx.sched));
  require_refusal(UV_ESHUTDOWN, target, note_and_close);
  finish_unmoved();
}

/* While the old handle is still closing, or once the move waits its turn. */
TEST_EACH(an_abort_of_the_target_fails_it_on_the_old_loop, 2) {
  char byte;

  start(TCP, (uvs_options_t){0});
  block_threads(2);
  REQUIRE_OK(move());
  if (_i)
    run_host_for(5);
  REQUIRE_OK(uvs_sched_abort(fx.sched));
  require_outcome(UV_ECANCELED);
  REQUIRE(on_this_thread(&conn.place));
  REQUIRE_EQ(socket_read(conn.peer, &byte, 1), 0);
  finish(1);
}

static void open_and_move(void* transport) {
  open_link(&conn, *(int*) transport, uvs_current_loop());
  REQUIRE_OK(move());
}

TEST_EACH(closing_either_side_meanwhile_loses_no_callback, 4) {
  for (int round = 0; round < 50; round++) {
    int transport = round % TRANSPORTS;
    uvs_options_t options = {.threads = 1};
    uvs_sched_t* other;

    start(transport, (uvs_options_t){0});
    uv_close(&conn.handle, NULL);
    socket_close(conn.peer);
    run_host_once();
    options.host = fx.loop;
    REQUIRE_OK(uvs_sched_create(&other, &options));
    if (_i % 2)
      target = uvs_worker(other, 0);

    call_on(
        uvs_worker(_i % 2 ? fx.sched : other, 0), open_and_move, &transport);
    REQUIRE_OK(uvs_sched_close(other, _i / 2 ? 0 : UVS_FOREVER, NULL, NULL));
    RUN_UNTIL(conn.calls == 1);
    REQUIRE(conn.status == 0 || (_i % 2 && conn.status == UV_ECANCELED));
    finish(1);
  }
}

#if HAS_EPOLL
static uv_poll_t stale;
static int stale_fd;

static void never_ready(uv_poll_t* poll, int status, int events) {
  (void) poll;
  (void) events;
  test_fail(__FILE__, __LINE__, uv_err_name(status));
}

static void watch_a_descriptor(void* arg) {
  (void) arg;
  stale_fd = socket(AF_INET, SOCK_DGRAM, 0);
  REQUIRE_OK(uv_poll_init(uvs_current_loop(), &stale, stale_fd));
  REQUIRE_OK(uv_poll_start(&stale, UV_READABLE, never_ready));
}

static void stop_watching(void* arg) {
  (void) arg;
  uv_close((uv_handle_t*) &stale, NULL);
}

/* The duplicate gets a number that the target's loop believes it still has. */
TEST(a_failure_to_open_is_reported_on_the_old_loop) {
  probe_t polled = {0};

  start(TCP, (uvs_options_t){0});
  call_on(target, watch_a_descriptor, NULL);
  REQUIRE_OK(probe_schedule(target, &polled, 20));
  RUN_UNTIL(polled.dones == 1);
  socket_close(stale_fd);
  REQUIRE_OK(move());
  require_outcome(UV_EEXIST);
  REQUIRE(on_this_thread(&conn.place));
  call_on(target, stop_watching, NULL);
  finish(1);
}
#else
SKIP(a_failure_to_open_is_reported_on_the_old_loop, HAS_EPOLL)
#endif

SKIP(the_same_with_pipes, MOVES_PIPES)
