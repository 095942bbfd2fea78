/* An HTTP/1.1 file server that compresses on demand. This file starts and
 * stops it; mode.c has the few lines that choose where the heavy work runs. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "connection.h"
#include "file.h"
#include "mode.h"
#include "options.h"

static uv_tcp_t listener;
static uv_signal_t sigint, sigterm;

static void check(int err, const char* action, const char* object) {
  if (err == 0)
    return;
  fprintf(stderr,
          "fileserver: cannot %s %s: %s\n",
          action,
          object,
          uv_strerror(err));
  exit(1);
}

static void on_connection(uv_stream_t* stream, int status) {
  if (status == 0)
    check(connection_accept(stream), "accept", "a connection");
  else
    fprintf(stderr, "fileserver: lost a connection: %s\n", uv_strerror(status));
}

static void on_private_shutdown(uv_loop_t* loop, int index, void* data) {
  (void) index;
  (void) data;
  connection_close_all(loop);
}

static void on_signal(uv_signal_t* handle, int signum) {
  (void) signum;
  if (uv_is_closing((uv_handle_t*) &listener))
    return;
  uv_close((uv_handle_t*) &listener, NULL);
  connection_close_all(handle->loop);
  mode_close();
}

/* Unreferenced, so that it can stay to absorb a second signal. */
static void stop_on(uv_loop_t* loop, uv_signal_t* handle, int signum) {
  check(uv_signal_init(loop, handle), "watch", "signals");
  check(uv_signal_start(handle, on_signal, signum), "watch", "signals");
  uv_unref((uv_handle_t*) handle);
}

/* Returns the port, which the system picks if `port` is 0. */
static int listen_on(uv_loop_t* loop, int port) {
  struct sockaddr_in address;
  struct sockaddr* generic = (struct sockaddr*) &address;
  int size = sizeof(address);
  char name[32];

  snprintf(name, sizeof(name), "127.0.0.1:%d", port);
  uv_ip4_addr("127.0.0.1", port, &address);
  uv_tcp_init(loop, &listener);
  check(uv_tcp_bind(&listener, generic, 0), "listen on", name);
  check(uv_listen((uv_stream_t*) &listener, SOMAXCONN, on_connection),
        "listen on",
        name);
  check(uv_tcp_getsockname(&listener, generic, &size), "listen on", name);
  return ntohs(address.sin_port);
}

int main(int argc, char** argv) {
  options_t options = options_parse(argc, argv);
  uv_loop_t* loop = uv_default_loop();
  int port;

  check(file_set_root(options.root), "serve", options.root);
  signal(SIGPIPE, SIG_IGN); /* A write to a client that left gives EPIPE. */
  stop_on(loop, &sigint, SIGINT);
  stop_on(loop, &sigterm, SIGTERM);
  port = listen_on(loop, options.port);
  check(mode_open(&options, on_private_shutdown), "start", "the scheduler");
  printf("listening on http://127.0.0.1:%d/\n", port);
  fflush(stdout);

  uv_run(loop, UV_RUN_DEFAULT);

  uv_close((uv_handle_t*) &sigint, NULL);
  uv_close((uv_handle_t*) &sigterm, NULL);
  uv_run(loop, UV_RUN_DEFAULT);
  check(uv_loop_close(loop), "close", "the loop");
  return 0;
}
