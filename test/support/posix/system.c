#include "support/system.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <time.h>

#include "os/thread_id.h"

#ifdef __linux__
#include <sys/syscall.h>
#elif defined(__FreeBSD__)
#include <pthread_np.h>
#define pthread_getattr_np pthread_attr_get_np
#endif

void thread_exit(void) {
  pthread_exit(NULL);
}

void thread_yield(void) {
  sched_yield();
}

void thread_sleep_ns(uint64_t ns) {
  const struct timespec length = {.tv_sec = (time_t) (ns / 1000000000),
                                  .tv_nsec = (long) (ns % 1000000000)};

  nanosleep(&length, NULL);
}

void at_thread_exit(uv_thread_cb cb, void* arg) {
  static pthread_key_t key;
  static int has_key;

  support_lock();
  if (has_key++ == 0)
    REQUIRE_OK(pthread_key_create(&key, cb));
  support_unlock();
  REQUIRE_OK(pthread_setspecific(key, arg != NULL ? arg : &key));
}

uint64_t own_thread_id(void) {
#ifdef UVS__LINUX
  return (uint64_t) syscall(SYS_gettid);
#else
  return uvs__thread_id();
#endif
}

uint64_t thread_cpu_ns(void) {
  struct timespec time;

  REQUIRE_OK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time));
  return (uint64_t) time.tv_sec * 1000000000 + (uint64_t) time.tv_nsec;
}

size_t thread_stack_size(void) {
#ifdef __APPLE__
  return pthread_get_stacksize_np(pthread_self());
#else
  pthread_attr_t attr;
  size_t size;

  if (!HAS_LINUX_CALLS)
    REQUIRE_OK(pthread_attr_init(&attr));
  REQUIRE_OK(pthread_getattr_np(pthread_self(), &attr));
  REQUIRE_OK(pthread_attr_getstacksize(&attr, &size));
  pthread_attr_destroy(&attr);
  return size;
#endif
}

void pin_to_one_cpu(void) {
#if HAS_AFFINITY
  const size_t cpu = (size_t) sched_getcpu();
  cpu_set_t one;

  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  REQUIRE_OK(sched_setaffinity(0, sizeof(one), &one));
#endif
  REQUIRE(HAS_AFFINITY);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void support_lock(void) {
  pthread_mutex_lock(&mutex);
}

void support_unlock(void) {
  pthread_mutex_unlock(&mutex);
}

void* pages_create(size_t size) {
  void* pages = mmap(
      NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  REQUIRE(pages != MAP_FAILED);
  return pages;
}

void pages_forbid(void* pages, size_t size) {
  REQUIRE_OK(mprotect(pages, size, PROT_NONE));
}

void socket_close(uv_os_sock_t end) {
  REQUIRE_OK(close(end));
}

int socket_try_read(uv_os_sock_t end, void* bytes, size_t size) {
  return (int) recv(end, bytes, size, MSG_DONTWAIT);
}

uv_os_sock_t open_movable_stream(uv_loop_t* loop, union uv_any_handle* stream) {
  uv_os_sock_t ends[2];

  REQUIRE_OK(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
  REQUIRE_OK(uv_pipe_init(loop, &stream->pipe, 0));
  REQUIRE_OK(uv_pipe_open(&stream->pipe, ends[0]));
  return ends[1];
}
