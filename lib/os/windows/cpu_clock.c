/* The clock is the thread's id, as a handle would have to be closed. */
#include "os/cpu_clock.h"

#include <uv.h>

uvs__cpu_clock_t uvs__cpu_clock_self(void) {
  return (uvs__cpu_clock_t) GetCurrentThreadId();
}

static uint64_t nanoseconds_of(FILETIME time) {
  return ((uint64_t) time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

uint64_t uvs__cpu_clock_read(uvs__cpu_clock_t clock) {
  HANDLE thread =
      OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, (DWORD) clock);
  FILETIME kernel = {0};
  FILETIME user = {0};
  FILETIME unused;

  if (thread == NULL)
    return 0;

  GetThreadTimes(thread, &unused, &unused, &kernel, &user);
  CloseHandle(thread);
  return nanoseconds_of(kernel) + nanoseconds_of(user);
}
