#include "support/system.h"

#include <process.h>

void thread_exit(void) {
  _endthreadex(0);
  abort();
}

void thread_yield(void) {
  SwitchToThread();
}

void thread_sleep_ns(uint64_t ns) {
  Sleep((DWORD) (ns / 1000000));
}

static uv_thread_cb destructor;

static void WINAPI call_destructor(void* arg) {
  if (arg != NULL)
    destructor(arg);
}

void at_thread_exit(uv_thread_cb cb, void* arg) {
  static DWORD key;

  support_lock();
  if (destructor == NULL)
    key = FlsAlloc(call_destructor);
  destructor = cb;
  support_unlock();
  REQUIRE(FlsSetValue(key, arg != NULL ? arg : &key));
}

uint64_t own_thread_id(void) {
  return GetCurrentThreadId();
}

uint64_t thread_cpu_ns(void) {
  FILETIME times[4];
  uint64_t ticks = 0;

  REQUIRE(GetThreadTimes(
      GetCurrentThread(), &times[0], &times[1], &times[2], &times[3]));
  for (int i = 2; i < 4; i++)
    ticks += (uint64_t) times[i].dwHighDateTime << 32 | times[i].dwLowDateTime;
  return ticks * 100;
}

size_t thread_stack_size(void) {
  MEMORY_BASIC_INFORMATION stack = {0};

  REQUIRE(VirtualQuery(&stack, &stack, sizeof(stack)) != 0);
  return (size_t) ((char*) stack.BaseAddress + stack.RegionSize -
                   (char*) stack.AllocationBase);
}

void pin_to_one_cpu(void) {
  REQUIRE(HAS_AFFINITY);
}

static SRWLOCK mutex = SRWLOCK_INIT;

void support_lock(void) {
  AcquireSRWLockExclusive(&mutex);
}

void support_unlock(void) {
  ReleaseSRWLockExclusive(&mutex);
}

void* pages_create(size_t size) {
  void* pages =
      VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);

  REQUIRE(pages != NULL);
  return pages;
}

void pages_forbid(void* pages, size_t size) {
  DWORD before;

  REQUIRE(VirtualProtect(pages, size, PAGE_NOACCESS, &before));
}

void socket_close(uv_os_sock_t end) {
  REQUIRE_OK(closesocket(end));
}

int socket_try_read(uv_os_sock_t end, void* bytes, size_t size) {
  WSAPOLLFD polled = {.fd = end, .events = POLLRDNORM};

  return WSAPoll(&polled, 1, 0) == 1 ? socket_read(end, bytes, size) : -1;
}

uv_os_sock_t open_movable_stream(uv_loop_t* loop, union uv_any_handle* stream) {
  uv_os_sock_t ends[2];

  connect_over_loopback(ends);
  REQUIRE_OK(uv_tcp_init(loop, &stream->tcp));
  REQUIRE_OK(uv_tcp_open(&stream->tcp, ends[0]));
  return ends[1];
}
