/* Asks for a path at a fixed rate.
 *
 * The requests take turns on many connections, so that one seldom waits for
 * another. Each has a thread. */
#include <errno.h>
#include <llhttp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "shared/load.h"
#include "shared/program.h"

const char program_name[] = "fixed_rate";
const char program_usage[] =
    "usage: fixed_rate PORT PATH RATE SECONDS\n"
    "\n"
    "Asks 127.0.0.1 for PATH RATE times a second, and prints the median and\n"
    "the 99th percentile of the latency in milliseconds.\n";

enum { CONNECTIONS = 256 };

typedef struct {
  uv_thread_t thread;
  int fd;
  size_t first; /* It sends this request, and every CONNECTIONS-th after it. */
  const char* problem;
} lane_t;

static char request[16 * 1024];
static size_t rate, count;
static uint64_t start_ns;
static uint64_t* latencies_ns;

static int on_response_end(llhttp_t* parser) {
  (void) parser;
  return HPE_PAUSED;
}

/* Returns what went wrong, or NULL. */
static const char* exchange(int fd) {
  static const llhttp_settings_t callbacks = {
      .on_message_complete = on_response_end,
  };
  llhttp_errno_t err = HPE_OK;
  llhttp_t parser;
  char bytes[16 * 1024];

  if (send(fd, request, strlen(request), MSG_NOSIGNAL) < 0)
    return "the connection is closed";
  llhttp_init(&parser, HTTP_RESPONSE, &callbacks);
  while (err == HPE_OK) {
    ssize_t size = recv(fd, bytes, sizeof(bytes), 0);
    if (size <= 0)
      return size < 0 && errno == EAGAIN ? "no answer"
                                         : "the connection is closed";
    err = llhttp_execute(&parser, bytes, (size_t) size);
  }
  if (err != HPE_PAUSED)
    return llhttp_get_error_reason(&parser);
  return parser.status_code == HTTP_STATUS_OK ? NULL : "the status is not 200";
}

static void run_lane(void* arg) {
  lane_t* lane = arg;

  for (size_t i = lane->first; i < count && !lane->problem; i += CONNECTIONS) {
    uint64_t due_ns = start_ns + (uint64_t) i * NS_PER_S / rate;

    sleep_until(due_ns);
    lane->problem = exchange(lane->fd);
    latencies_ns[i] = now_ns() - due_ns;
  }
}

int main(int argc, char** argv) {
  static lane_t lanes[CONNECTIONS];
  int port;

  if (argc != 5)
    refuse("wrong number of arguments", "expected 4");
  port = parse_number(argv[1], "a port", 1, 65535);
  if (argv[2][0] != '/' || strpbrk(argv[2], " \t\r\n") != NULL ||
      snprintf(request,
               sizeof(request),
               "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n",
               argv[2]) >= (int) sizeof(request))
    refuse("not a percent-encoded path of under 16 KiB", argv[2]);
  rate = (size_t) parse_number(argv[3], "a rate", 1, 10000);
  count = rate * (size_t) parse_number(argv[4], "a duration", 1, 3600);
  latencies_ns = allocated(calloc(count, sizeof(*latencies_ns)));

  for (size_t i = 0; i < CONNECTIONS; i++)
    lanes[i] = (lane_t){.fd = connect_to(port), .first = i};
  start_ns = now_ns() + NS_PER_S / 2; /* time for the threads to start */
  for (size_t i = 0; i < CONNECTIONS; i++) {
    int err = uv_thread_create(&lanes[i].thread, run_lane, &lanes[i]);
    check(err, "start", "a thread");
  }
  for (size_t i = 0; i < CONNECTIONS; i++)
    uv_thread_join(&lanes[i].thread);
  for (size_t i = 0; i < CONNECTIONS; i++) {
    if (lanes[i].problem != NULL)
      fail("get", argv[2], lanes[i].problem);
  }

  printf("%.2f %.2f\n",
         quantile_ms(latencies_ns, count, 500),
         quantile_ms(latencies_ns, count, 990));
  free(latencies_ns);
  return 0;
}
