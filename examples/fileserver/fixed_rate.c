/* fixed_rate PORT PATH RATE SECONDS
 *
 * Asks 127.0.0.1 for PATH RATE times a second, and prints the median and the
 * 99th percentile of the latency in milliseconds. A request is timed from when
 * it was due, so a server that stalls cannot thin out its own bad samples.
 *
 * The requests take turns on many connections, so that one seldom waits for
 * another. Each has a thread, which sleeps more exactly than a loop's timer. */
#include <errno.h>
#include <llhttp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <uv.h>

enum { CONNECTIONS = 256, PATIENCE_S = 30, NS_PER_S = 1000 * 1000 * 1000 };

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

_Noreturn static void fail(const char* what, const char* why) {
  fprintf(stderr, "fixed_rate: %s: %s\n", what, why);
  exit(1);
}

static size_t parse_number(const char* text, long max) {
  char* end;
  long number = strtol(text, &end, 10);

  if (*end != '\0' || number < 1 || number > max)
    fail(text, "not a number in range");
  return (size_t) number;
}

static uint64_t now_ns(void) {
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t) now.tv_sec * NS_PER_S + (uint64_t) now.tv_nsec;
}

static void sleep_until(uint64_t ns) {
  const struct timespec due = {(time_t) (ns / NS_PER_S),
                               (long) (ns % NS_PER_S)};

  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
    continue;
}

static int connect_to(const struct sockaddr_in* address) {
  const struct timeval patience = {.tv_sec = PATIENCE_S};
  int fd = socket(AF_INET, SOCK_STREAM, 0);

  if (fd < 0 ||
      setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
      connect(fd, (const struct sockaddr*) address, sizeof(*address)))
    fail("connect", strerror(errno));
  return fd;
}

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

static int compare(const void* left, const void* right) {
  uint64_t a = *(const uint64_t*) left;
  uint64_t b = *(const uint64_t*) right;
  return (a > b) - (a < b);
}

/* By nearest rank, of the sorted latencies. */
static double percentile_ms(size_t percent) {
  size_t rank = (count * percent + 99) / 100;
  return (double) latencies_ns[rank - 1] / 1e6;
}

int main(int argc, char** argv) {
  static lane_t lanes[CONNECTIONS];
  struct sockaddr_in address;

  if (argc != 5)
    fail("usage", "fixed_rate PORT PATH RATE SECONDS");
  uv_ip4_addr("127.0.0.1", (int) parse_number(argv[1], 65535), &address);
  if (argv[2][0] != '/' || strpbrk(argv[2], " \t\r\n") != NULL ||
      snprintf(request,
               sizeof(request),
               "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n",
               argv[2]) >= (int) sizeof(request))
    fail(argv[2], "not a percent-encoded path of under 16 KiB");
  rate = parse_number(argv[3], 10000);
  count = rate * parse_number(argv[4], 3600);
  latencies_ns = calloc(count, sizeof(*latencies_ns));
  if (latencies_ns == NULL)
    fail("calloc", strerror(errno));

  for (size_t i = 0; i < CONNECTIONS; i++)
    lanes[i] = (lane_t){.fd = connect_to(&address), .first = i};
  start_ns = now_ns() + NS_PER_S / 2; /* time for the threads to start */
  for (size_t i = 0; i < CONNECTIONS; i++) {
    int err = uv_thread_create(&lanes[i].thread, run_lane, &lanes[i]);
    if (err != 0)
      fail("thread", uv_strerror(err));
  }
  for (size_t i = 0; i < CONNECTIONS; i++)
    uv_thread_join(&lanes[i].thread);
  for (size_t i = 0; i < CONNECTIONS; i++) {
    if (lanes[i].problem != NULL)
      fail(argv[2], lanes[i].problem);
  }

  qsort(latencies_ns, count, sizeof(*latencies_ns), compare);
  printf("%.2f %.2f\n", percentile_ms(50), percentile_ms(99));
  free(latencies_ns);
  return 0;
}
