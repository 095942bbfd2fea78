#include "gate.h"

#include <unistd.h>

static int gate;
static uv_thread_t listener;
static atomic_int counts[JOB_EVENTS];
static atomic_int reports;
static int permits;

/* A thread, as the socket holds few unread reports before the server blocks. */
static void listen_to_server(void* arg) {
  unsigned char event;

  (void) arg;
  while (read(gate, &event, 1) == 1) {
    counts[event]++;
    reports++;
  }
}

void gated_server_start(int setup) {
  int ends[2];

  REQUIRE_OK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
  gate = ends[0];
  server_start_program(FILESERVER_GATED, setup, ends[1]);
  close(ends[1]);
  listener = thread_start(listen_to_server, NULL);
}

void gated_server_finish(void) {
  server_finish();
  thread_join(listener);
}

void gated_server_await_exit(void) {
  server_await_exit();
  thread_join(listener);
}

int gate_count(int event) {
  return counts[event];
}

void gate_trickle(void) {
  int before = reports;

  uv_sleep(20);
  if (reports == before && permits < counts[JOB_BEGAN]) {
    REQUIRE_EQ(send(gate, "", 1, MSG_NOSIGNAL), 1);
    permits++;
  }
}

void gate_open(void) {
  REQUIRE_OK(shutdown(gate, SHUT_WR));
}
