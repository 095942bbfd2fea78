#include "os/process.h"

#include <pthread.h>
#include <unistd.h>

#include "os/thread.h"

uint32_t uvs__process_generation;

static pthread_mutex_t process_mutex = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void) {
  pthread_mutex_lock(&process_mutex);
}

static void after_fork_in_child(void) {
  uvs__process_generation++;
  uvs__process_unlock();
}

static void watch_forks(void) {
  pthread_atfork(before_fork, uvs__process_unlock, after_fork_in_child);
}

void uvs__process_lock(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  pthread_once(&once, watch_forks);
  pthread_mutex_lock(&process_mutex);
}

void uvs__process_unlock(void) {
  pthread_mutex_unlock(&process_mutex);
}

unsigned uvs__machine_cpus(void) {
  long cpus = sysconf(_SC_NPROCESSORS_ONLN);

#if defined(__linux__) && !defined(__GLIBC__)
  /* musl counts only those of the affinity mask. */
  bool cancellable = uvs__thread_allow_cancel(false);
  uv_cpu_info_t* all;
  int count;

  if (uv_cpu_info(&all, &count) == 0) {
    uv_free_cpu_info(all, count);
    cpus = count;
  }
  uvs__thread_allow_cancel(cancellable);
#endif
  return cpus > 0 ? (unsigned) cpus : 1;
}
