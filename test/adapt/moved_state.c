/* A moved stream answers every question as a twin does that stayed. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "support/fixture.h"

enum { TCP, SOCKET_PAIR, IPC, TRANSPORTS = MOVES_PIPES ? 3 : 1 };

#if defined(_WIN32)
#define SHUT_WR SD_SEND
#define KEEP_ALIVE_DELAY 3 /* TCP_KEEPALIVE, which older headers lack */
#elif defined(__APPLE__)
#define KEEP_ALIVE_DELAY TCP_KEEPALIVE
#else
#define KEEP_ALIVE_DELAY TCP_KEEPIDLE
#endif

#define NO_PEER ((uv_os_sock_t) -1)

enum {
  SHUT_DOWN = 1 << 0,
  SEEN_EOF = 1 << 1,
  BLOCKING = 1 << 2,
  UNREFERENCED = 1 << 3,
  TUNED = 1 << 4, /* TCP_NODELAY and keep-alive */
  RESET = 1 << 5
};

typedef struct {
  union uv_any_handle any;
  uv_os_sock_t peer;
  int callbacks;
  int moves_left;
  char description[256];
  atomic_int closed;
} conn_t;

static void open_conn(conn_t* conn, int transport) {
  uv_os_sock_t fds[2];

  if (transport == TCP) {
    connect_over_loopback(fds);
    REQUIRE_OK(uv_tcp_init(fx.loop, &conn->any.tcp));
    REQUIRE_OK(uv_tcp_open(&conn->any.tcp, fds[0]));
  } else {
    REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, fds, 0, 0));
    REQUIRE_OK(uv_pipe_init(fx.loop, &conn->any.pipe, transport == IPC));
    REQUIRE_OK(uv_pipe_open(&conn->any.pipe, (uv_file) fds[0]));
  }
  conn->peer = fds[1];
  conn->any.handle.data = conn;
}

static void lend_buffer(uv_handle_t* handle, size_t size, uv_buf_t* buffer) {
  static char byte;

  (void) handle;
  (void) size;
  *buffer = uv_buf_init(&byte, 1);
}

static void on_end(uv_stream_t* stream, ssize_t size, const uv_buf_t* in) {
  (void) in;
  REQUIRE(size <= 0);
  ((conn_t*) stream)->callbacks += size < 0;
}

static void on_shut_down(uv_shutdown_t* req, int status) {
  REQUIRE_OK(status);
  ((conn_t*) req->handle)->callbacks++;
}

static void await_callback(conn_t* conn) {
  RUN_UNTIL(conn->callbacks == 1);
  conn->callbacks = 0;
}

static int write_byte(conn_t* conn) {
  const uv_buf_t byte = uv_buf_init("x", 1);

  return uv_try_write(&conn->any.stream, &byte, 1);
}

static void enter_state(conn_t* conn, int state) {
  uv_stream_t* stream = &conn->any.stream;
  uv_shutdown_t req;

  if ((state & TUNED) && stream->type == UV_TCP) {
    REQUIRE_OK(uv_tcp_nodelay(&conn->any.tcp, 1));
    /* wine sets the option, but refuses the delay. */
    REQUIRE(uv_tcp_keepalive(&conn->any.tcp, 1, 77) == 0 || !HAS_POSIX);
  }
  if (state & SHUT_DOWN) {
    REQUIRE_OK(uv_shutdown(&req, stream, on_shut_down));
    await_callback(conn);
  }
  if (state & SEEN_EOF)
    REQUIRE_OK(shutdown(conn->peer, SHUT_WR));
  if (state & RESET) {
    /* A peer that closes with bytes unread resets the connection. */
    REQUIRE_EQ(write_byte(conn), 1);
    socket_close(conn->peer);
    conn->peer = NO_PEER;
  }
  if (state & (SEEN_EOF | RESET)) {
    REQUIRE_OK(uv_read_start(stream, lend_buffer, on_end));
    await_callback(conn);
  }
  if ((state & BLOCKING) && MOVES_PIPES)
    REQUIRE_OK(uv_stream_set_blocking(stream, 1));
  if (state & UNREFERENCED)
    uv_unref(&conn->any.handle);
}

/* -1 where the socket has no such option. */
static int option(uv_os_sock_t fd, int level, int name) {
  socklen_t size = sizeof(int);
  int value;

  return getsockopt(fd, level, name, (char*) &value, &size) == 0 ? value : -1;
}

/* On Windows, libuv lets only a pipe be blocking. */
static int is_blocking(uv_os_sock_t fd UNUSED) {
#if HAS_POSIX
  return !(fcntl(fd, F_GETFL) & O_NONBLOCK);
#else
  return 0;
#endif
}

static void note_closed(uv_handle_t* handle) {
  ((conn_t*) handle)->closed = 1;
}

static void describe_and_close(conn_t* conn) {
  uv_stream_t* stream = &conn->any.stream;
  const int readable = uv_is_readable(stream);
  const int writable = uv_is_writable(stream);
  const int written = write_byte(conn);
  const int reading = uv_read_start(stream, lend_buffer, on_end);
  const uv_os_sock_t fd = socket_of(stream);

  REQUIRE(stream->data == conn);
  snprintf(conn->description,
           sizeof(conn->description),
           "readable %d, writable %d, write %d, read %d, ref %d, ipc %d, "
           "blocking %d, nodelay %d, keep-alive %d after %d",
           readable,
           writable,
           written,
           reading,
           uv_has_ref(&conn->any.handle),
           stream->type == UV_NAMED_PIPE && conn->any.pipe.ipc,
           is_blocking(fd),
           option(fd, IPPROTO_TCP, TCP_NODELAY),
           option(fd, SOL_SOCKET, SO_KEEPALIVE),
           option(fd, IPPROTO_TCP, KEEP_ALIVE_DELAY));
  uv_close(&conn->any.handle, note_closed);
}

/* A second move shows that the first left the state where a move finds it. */
static void move_on(uv_stream_t* stream, int status) {
  conn_t* conn = (conn_t*) stream;

  REQUIRE_OK(status);
  if (conn->moves_left-- == 0)
    describe_and_close(conn);
  else
    REQUIRE_OK(uvs_stream_move(
        stream, uvs_worker(fx.sched, (uint64_t) conn->moves_left), move_on));
}

static void compare(int transport, int state) {
  conn_t conns[2] = {{.moves_left = 0}, {.moves_left = 2}};

#if HAS_SIGNALS
  REQUIRE(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
#endif
  fixture_start((uvs_options_t){.threads = 2});
  for (int i = 0; i < COUNT_OF(conns); i++) {
    open_conn(&conns[i], transport);
    enter_state(&conns[i], state);
    move_on(&conns[i].any.stream, 0);
    RUN_UNTIL(conns[i].closed);
    if (conns[i].peer != NO_PEER)
      socket_close(conns[i].peer);
  }
  fixture_finish();
  ck_assert_str_eq(conns[1].description, conns[0].description);
}

TEST_EACH(a_fresh_stream_gains_nothing, TRANSPORTS) {
  compare(_i, 0);
}

TEST_EACH(the_write_side_stays_shut_down, TRANSPORTS) {
  compare(_i, SHUT_DOWN);
}

TEST_EACH(the_end_of_file_stays_seen, TRANSPORTS) {
  compare(_i, SEEN_EOF);
}

/* A TCP socket that was reset has no peer, so it cannot be moved. */
TEST_EACH(a_failed_read_leaves_it_unreadable, MOVES_PIPES) {
  compare(SOCKET_PAIR, RESET);
}

TEST_EACH(it_stays_blocking, (MOVES_PIPES ? TRANSPORTS : 0)) {
  compare(_i, BLOCKING);
}

TEST_EACH(it_stays_unreferenced, TRANSPORTS) {
  compare(_i, UNREFERENCED);
}

TEST(nodelay_and_keep_alive_stay_with_their_delay) {
  compare(TCP, TUNED);
}

TEST_EACH(all_of_it_stays_together, TRANSPORTS) {
  compare(_i, SHUT_DOWN | BLOCKING | UNREFERENCED | TUNED);
}

SKIP(the_same_with_pipes, MOVES_PIPES)
