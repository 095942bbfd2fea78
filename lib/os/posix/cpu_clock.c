#include "os/cpu_clock.h"

#include <pthread.h>
#include <time.h>

uvs__cpu_clock_t uvs__cpu_clock_self(void) {
  clockid_t clock;

  pthread_getcpuclockid(pthread_self(), &clock);
  return clock;
}

uint64_t uvs__cpu_clock_read(uvs__cpu_clock_t clock) {
  struct timespec time = {0};

  clock_gettime((clockid_t) clock, &time);
  return (uint64_t) time.tv_sec * 1000000000 + (uint64_t) time.tv_nsec;
}
