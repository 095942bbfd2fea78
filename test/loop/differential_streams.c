/* Sockets, pipes and terminals behave on a private loop as on a plain one. The
 * test's thread is the peer, and sends one thing at a time. */
#include <stdlib.h>

#include "support/script.h"

#if HAS_POSIX
#include <fcntl.h>
#include <termios.h>
#else
#define SHUT_WR SD_SEND
#endif

static union uv_any_handle conn;
static uv_tcp_t listener;
static struct sockaddr_in address;
static uv_os_sock_t peer;

/* A terminal is no socket, and Windows has only sockets here. */
static void write_as_peer(char byte) {
#if HAS_POSIX
  file_write(peer, &byte, 1);
#else
  socket_write(peer, &byte, 1);
#endif
}

static int read_as_peer(char* byte) {
#if HAS_POSIX
  return file_read(peer, byte, 1);
#else
  return socket_read(peer, byte, 1);
#endif
}

static struct sockaddr* any_port(void) {
  REQUIRE_OK(uv_ip4_addr("127.0.0.1", 0, &address));
  return (struct sockaddr*) &address;
}

static void note_address(void* handle) {
  socklen_t size = sizeof(address);

  REQUIRE_OK(
      getsockname(socket_of(handle), (struct sockaddr*) &address, &size));
}

static void connect_peer(int type) {
  peer = socket(AF_INET, type, 0);
  REQUIRE_OK(connect(peer, (struct sockaddr*) &address, sizeof(address)));
}

static void lend_buffer(uv_handle_t* handle, size_t size, uv_buf_t* buffer) {
  static char bytes[16];

  (void) handle;
  (void) size;
  *buffer = uv_buf_init(bytes, sizeof(bytes));
}

static void exchange(char byte, const char* last_entry) {
  char echo;

  write_as_peer(byte);
  script_await(last_entry);
  REQUIRE_EQ(read_as_peer(&echo), 1);
  REQUIRE_EQ(echo, byte);
}

/* ---- Streams ---- */

static void on_written(uv_write_t* req, int status) {
  (void) req;
  script_log("written %d", status);
}

static void on_shut_down(uv_shutdown_t* req, int status) {
  script_log("shut down %d", status);
  script_close_last(req->handle);
}

static void on_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* in) {
  static uv_shutdown_t shutdown_req;
  static uv_write_t write_req;
  const uv_buf_t out = uv_buf_init(in->base, 1);

  if (size == UV_EOF) {
    script_log("end of file");
    REQUIRE_OK(uv_shutdown(&shutdown_req, stream, on_shut_down));
  } else if (size != 0) {
    REQUIRE_EQ(size, 1);
    script_log("read %c", in->base[0]);
    if (in->base[0] == 'q')
      script_close_last(stream);
    else
      REQUIRE_OK(uv_write(&write_req, stream, &out, 1, on_written));
  }
}

static void start_echo(void) {
  REQUIRE_OK(uv_read_start(&conn.stream, lend_buffer, on_read));
}

static void talk_and_hang_up(void) {
  char byte;

  exchange('a', "written 0");
  exchange('b', "written 0");
  REQUIRE_OK(shutdown(peer, SHUT_WR));
  REQUIRE_EQ(read_as_peer(&byte), 0);
  socket_close(peer);
}

static void on_connection(uv_stream_t* server, int status) {
  script_log("connection %d", status);
  REQUIRE_OK(uv_tcp_init(server->loop, &conn.tcp));
  REQUIRE_OK(uv_accept(server, &conn.stream));
  uv_close((uv_handle_t*) server, NULL);
  start_echo();
}

static void start_server(uv_loop_t* loop) {
  REQUIRE_OK(uv_tcp_init(loop, &listener));
  REQUIRE_OK(uv_tcp_bind(&listener, any_port(), 0));
  REQUIRE_OK(uv_listen((uv_stream_t*) &listener, 1, on_connection));
  note_address(&listener);
}

static void be_the_client(void) {
  connect_peer(SOCK_STREAM);
  script_await("connection 0");
  talk_and_hang_up();
}

TEST_EACH(a_tcp_server, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_server, .drive = be_the_client},
                 _i);
}

static uv_os_sock_t peer_listener;

static void on_connected(uv_connect_t* req, int status) {
  (void) req;
  script_log("connected %d", status);
  start_echo();
}

static void start_client(uv_loop_t* loop) {
  static uv_connect_t req;

  REQUIRE_OK(uv_tcp_init(loop, &conn.tcp));
  REQUIRE_OK(uv_tcp_connect(
      &req, &conn.tcp, (struct sockaddr*) &address, on_connected));
}

static void be_the_server(void) {
  script_await("connected 0");
  peer = accept(peer_listener, NULL, NULL);
  talk_and_hang_up();
}

TEST_EACH(a_tcp_client, SCRIPT_STARTS) {
  socklen_t size = sizeof(address);

  /* On Windows, this also starts Winsock. */
  REQUIRE(uv_default_loop() != NULL);
  peer_listener = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE_OK(bind(peer_listener, any_port(), size));
  REQUIRE_OK(listen(peer_listener, 1));
  REQUIRE_OK(getsockname(peer_listener, (struct sockaddr*) &address, &size));
  script_compare((script_t){.set_up = start_client, .drive = be_the_server},
                 _i);
  socket_close(peer_listener);
}

#if HAS_LOCAL_SOCKETS
static void start_pipe(uv_loop_t* loop) {
  int fds[2];

  REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, fds, 0, 0));
  REQUIRE_OK(uv_pipe_init(loop, &conn.pipe, 0));
  REQUIRE_OK(uv_pipe_open(&conn.pipe, fds[0]));
  peer = fds[1];
  start_echo();
}

TEST_EACH(a_pipe, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_pipe, .drive = talk_and_hang_up},
                 _i);
}
#else
SKIP(a_pipe, HAS_LOCAL_SOCKETS)
#endif

#if HAS_TERMINALS
static void start_terminal(uv_loop_t* loop) {
  struct termios mode;
  int used;
  int fd;

  fd = open(ptsname(peer), O_RDWR | O_NOCTTY);
  REQUIRE_OK(tcgetattr(fd, &mode));
  cfmakeraw(&mode);
  REQUIRE_OK(tcsetattr(fd, TCSANOW, &mode));
  REQUIRE_OK(uv_tty_init(loop, &conn.tty, fd, 1));

  /* libuv opens the terminal anew if it can, and then owns only that copy. */
  REQUIRE_OK(uv_fileno(&conn.handle, &used));
  if (used != fd)
    REQUIRE_OK(close(fd));
  start_echo();
}

static void type_and_quit(void) {
  exchange('a', "written 0");
  exchange('b', "written 0");
  write_as_peer('q');
}

static int pseudo_terminals_exist(void) {
  return access("/dev/ptmx", R_OK | W_OK) == 0;
}

TEST_EACH(a_terminal, (pseudo_terminals_exist() ? SCRIPT_STARTS : 0)) {
  peer = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE_OK(grantpt(peer));
  REQUIRE_OK(unlockpt(peer));
  script_compare((script_t){.set_up = start_terminal, .drive = type_and_quit},
                 _i);
  socket_close(peer);
}
#else
SKIP(a_terminal, HAS_TERMINALS)
#endif

/* ---- Datagrams ---- */

static void on_sent(uv_udp_send_t* req, int status) {
  (void) req;
  script_log("sent %d", status);
}

static void on_datagram(uv_udp_t* udp,
                        ssize_t size,
                        const uv_buf_t* in,
                        const struct sockaddr* from,
                        unsigned flags) {
  static uv_udp_send_t req;
  static char byte;
  const uv_buf_t out = uv_buf_init(&byte, 1);

  (void) flags;
  if (size == 0)
    return;

  REQUIRE_EQ(size, 1);
  byte = in->base[0];
  script_log("received %c", byte);
  if (byte == 'q')
    script_close_last(udp);
  else
    REQUIRE_OK(uv_udp_send(&req, udp, &out, 1, from, on_sent));
}

static void start_udp(uv_loop_t* loop) {
  REQUIRE_OK(uv_udp_init(loop, &conn.udp));
  REQUIRE_OK(uv_udp_bind(&conn.udp, any_port(), 0));
  REQUIRE_OK(uv_udp_recv_start(&conn.udp, lend_buffer, on_datagram));
  note_address(&conn.udp);
}

static void send_datagrams(void) {
  connect_peer(SOCK_DGRAM);
  exchange('a', "sent 0");
  exchange('b', "sent 0");
  write_as_peer('q');
  socket_close(peer);
}

TEST_EACH(a_udp_socket, SCRIPT_STARTS) {
  script_compare((script_t){.set_up = start_udp, .drive = send_datagrams}, _i);
}
