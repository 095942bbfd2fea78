#include "shared/server.h"

#include <signal.h>
#include <stdio.h>

#include "shared/program.h"

static uv_tcp_t listener;
static uv_signal_t sigint, sigterm;
static server_accept_cb accept_cb;
static server_stop_cb stop_cb;

static void on_connection(uv_stream_t* stream, int status) {
  if (status == 0)
    check(accept_cb(stream), "accept", "a connection");
  else
    fprintf(stderr,
            "%s: lost a connection: %s\n",
            program_name,
            uv_strerror(status));
}

static void on_signal(uv_signal_t* handle, int signum) {
  (void) handle;
  (void) signum;
  if (uv_is_closing((uv_handle_t*) &listener))
    return;
  uv_close((uv_handle_t*) &listener, NULL);
  stop_cb();
}

/* Unreferenced, so that it can stay to absorb a second signal. */
static void stop_on(uv_signal_t* handle, int signum) {
  check(uv_signal_init(uv_default_loop(), handle), "watch", "signals");
  check(uv_signal_start(handle, on_signal, signum), "watch", "signals");
  uv_unref((uv_handle_t*) handle);
}

int server_listen(int port, server_accept_cb accept, server_stop_cb stop) {
  struct sockaddr_in address;
  struct sockaddr* generic = (struct sockaddr*) &address;
  int size = sizeof(address);
  char name[32];

  accept_cb = accept;
  stop_cb = stop;
  signal(SIGPIPE, SIG_IGN); /* A write to a client that left gives EPIPE. */
  stop_on(&sigint, SIGINT);
  stop_on(&sigterm, SIGTERM);

  snprintf(name, sizeof(name), "127.0.0.1:%d", port);
  uv_ip4_addr("127.0.0.1", port, &address);
  uv_tcp_init(uv_default_loop(), &listener);
  check(uv_tcp_bind(&listener, generic, 0), "listen on", name);
  check(uv_listen((uv_stream_t*) &listener, SOMAXCONN, on_connection),
        "listen on",
        name);
  check(uv_tcp_getsockname(&listener, generic, &size), "listen on", name);
  return ntohs(address.sin_port);
}

void server_run(void) {
  uv_loop_t* loop = uv_default_loop();

  uv_run(loop, UV_RUN_DEFAULT);
  uv_close((uv_handle_t*) &sigint, NULL);
  uv_close((uv_handle_t*) &sigterm, NULL);
  uv_run(loop, UV_RUN_DEFAULT);
  check(uv_loop_close(loop), "close", "the loop");
}
