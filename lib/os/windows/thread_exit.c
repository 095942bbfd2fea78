/* Noticing that a thread ends. ExitThread() unwinds nothing, but it does call
 * the destructors of fiber-local storage, on the thread's own stack and above
 * the frames that called it. So a destructor runs the cleanup handlers, whose
 * records are in those frames. The system holds a lock meanwhile, so a handler
 * must not call ExitThread() again. */
#include "os/windows/thread_exit.h"

#include <process.h>
#include <stdatomic.h>

#include "os/compiler.h"
#include "os/thread.h"

typedef struct guard_s {
  uv_thread_cb on_exit;
  void* arg;
  struct guard_s* outer;
} guard_t;

typedef BOOLEAN(WINAPI* shutdown_query_t)(void);

/* Set once, by open_storage(). */
static DWORD innermost_guard;
static DWORD watched_arg;
static shutdown_query_t process_is_ending;

/* Watches are numbered from 1. Both are sequentially consistent. */
static _Atomic(DWORD) open_watch; /* or 0 */
static _Atomic(uv_thread_cb) on_watched_exit;
static UVS__THREAD_LOCAL DWORD watched_by;

/* The destructors also run in exit(), after Windows has killed the other
 * threads with whatever locks they held. */
static void WINAPI run_guards(void* innermost) {
  if (process_is_ending())
    return;

  for (guard_t* guard = innermost; guard != NULL; guard = guard->outer) {
    FlsSetValue(innermost_guard, guard->outer);
    guard->on_exit(guard->arg);
  }
}

static void WINAPI tell_watch(void* arg) {
  if (arg != NULL && watched_by != 0 && !process_is_ending() &&
      watched_by == atomic_load(&open_watch))
    atomic_load (&on_watched_exit)(arg);
}

static void open_storage(void) {
  HMODULE module;

  /* Threads may run this code after a plugin's FreeLibrary(). */
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
      (const void*) &innermost_guard,
      &module);
  process_is_ending = (shutdown_query_t) (void (*)(void)) GetProcAddress(
      GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");
  innermost_guard = FlsAlloc(run_guards);
  watched_arg = FlsAlloc(tell_watch);
}

static void open_storage_once(void) {
  static uv_once_t once = UV_ONCE_INIT;

  uv_once(&once, open_storage);
}

/* FlsFree() would call the destructor for every thread, so the storage stays.
 */
int uvs__exit_watch_open(uvs__exit_watch_t* watch, uv_thread_cb on_exit) {
  static DWORD watches;

  open_storage_once();
  if (watched_arg == FLS_OUT_OF_INDEXES)
    return UV_EAGAIN;

  watch->tls_index = ++watches;
  atomic_store(&on_watched_exit, on_exit);
  atomic_store(&open_watch, watch->tls_index);
  return 0;
}

void uvs__exit_watch_close(uvs__exit_watch_t watch) {
  (void) watch;
  atomic_store(&open_watch, 0);
}

void uvs__exit_watch_add(uvs__exit_watch_t watch, void* arg) {
  watched_by = watch.tls_index;
  FlsSetValue(watched_arg, arg);
}

bool uvs__thread_allow_cancel(bool allow) {
  (void) allow;
  return false;
}

bool uvs__thread_guards_work(void) {
  open_storage_once();
  return innermost_guard != FLS_OUT_OF_INDEXES;
}

void uvs__thread_guard(uv_thread_cb body, uv_thread_cb on_exit, void* arg) {
  guard_t guard = {on_exit, arg, NULL};

  open_storage_once();
  guard.outer = FlsGetValue(innermost_guard);
  FlsSetValue(innermost_guard, &guard);
  body(arg);
  FlsSetValue(innermost_guard, guard.outer);
}

typedef struct {
  uv_thread_cb body;
  void* arg;
} thread_call_t;

static void call_body(void* arg) {
  const thread_call_t* call = arg;

  call->body(call->arg);
}

static void call_again_on_exit(void* call) {
  uvs__thread_guard(call_body, call_again_on_exit, call);
}

void uvs__thread_run_despite_exit(uv_thread_cb body, void* arg) {
  thread_call_t call = {body, arg};

  call_again_on_exit(&call);
}

/* The handlers run here, where they hold none of the system's locks. */
void uvs__thread_exit(void) {
  run_guards(FlsGetValue(innermost_guard));
  _endthreadex(0);
}
