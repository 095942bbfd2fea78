#include "shared/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <uv.h>

#include "shared/program.h"

enum { PATIENCE_S = 30 };

uint64_t now_ns(void) {
  struct timespec now;

  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t) now.tv_sec * NS_PER_S + (uint64_t) now.tv_nsec;
}

void sleep_until(uint64_t ns) {
  const struct timespec due = {(time_t) (ns / NS_PER_S),
                               (long) (ns % NS_PER_S)};

  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
    continue;
}

int connect_to(int port) {
  const struct timeval patience = {.tv_sec = PATIENCE_S};
  const int on = 1;
  struct sockaddr_in address;
  int fd = socket(AF_INET, SOCK_STREAM, 0);

  uv_ip4_addr("127.0.0.1", port, &address);
  if (fd < 0 ||
      setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
      connect(fd, (const struct sockaddr*) &address, sizeof(address)))
    fail("connect to", "the server", strerror(errno));
  return fd;
}

static int compare(const void* left, const void* right) {
  uint64_t a = *(const uint64_t*) left;
  uint64_t b = *(const uint64_t*) right;
  return (a > b) - (a < b);
}

double quantile_ms(uint64_t* latencies_ns, size_t count, size_t per_mille) {
  size_t rank = (count * per_mille + 999) / 1000;

  qsort(latencies_ns, count, sizeof(*latencies_ns), compare);
  return (double) latencies_ns[rank - 1] / 1e6;
}
