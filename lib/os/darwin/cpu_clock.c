/* macOS has no pthread_getcpuclockid(), so the clock is the thread's port. */
#include "os/cpu_clock.h"

#include <mach/mach.h>
#include <pthread.h>

/* Unlike mach_thread_self(), this takes no reference to the port. */
uvs__cpu_clock_t uvs__cpu_clock_self(void) {
  return pthread_mach_thread_np(pthread_self());
}

static uint64_t nanoseconds_of(time_value_t time) {
  return (uint64_t) time.seconds * 1000000000 +
         (uint64_t) time.microseconds * 1000;
}

uint64_t uvs__cpu_clock_read(uvs__cpu_clock_t clock) {
  mach_msg_type_number_t count = THREAD_BASIC_INFO_COUNT;
  thread_basic_info_data_t info = {0};

  thread_info(
      (thread_t) clock, THREAD_BASIC_INFO, (thread_info_t) &info, &count);
  return nanoseconds_of(info.user_time) + nanoseconds_of(info.system_time);
}
