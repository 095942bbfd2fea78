/* Events: what a scheduler tells its operator. */
#ifndef UVSCHED_EVENT_H
#define UVSCHED_EVENT_H

#include "uvsched/base.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  UVS_EVENT_MANY_INSTANCES,
  UVS_EVENT_MANY_THREADS,
  UVS_EVENT_QUEUE_FULL,
  UVS_EVENT_SLOW_TASK,
  UVS_EVENT_DEADLOCK_SUSPECTED,
  UVS_EVENT_THREAD_RESTARTED,
  UVS_EVENT_THREAD_DEGRADED,
  UVS_EVENT_HOST_STALLED,
  UVS_EVENT_STRAGGLER,
  UVS_EVENT_LEAKED_HANDLE,
  UVS_EVENT_REDIS, /* see uvsched/redis.h */
  /* The system refused a thread; those that exist carry on. */
  UVS_EVENT_THREAD_NOT_ADDED,
  /* Why the options of a scheduler, or of a service on one, were refused. */
  UVS_EVENT_BAD_OPTION /* more may follow */
};

enum { UVS_LEVEL_WARN, UVS_LEVEL_ERROR };

/* Valid during the callback only. More fields may follow. */
typedef struct {
  int32_t kind;
  int32_t level;
  const char* sched_name;
  int32_t thread;    /* index, or -1 */
  const char* label; /* of the task concerned, or NULL */
  uint64_t elapsed_us;
  /* One line, ready to log. It has "\xNN" for each malformed or control
   * byte, and two backslashes for one. */
  const char* message;

  /* Where a slow task, a straggler, a stalled host or a thread that died is.
   * Each is 0 or NULL if it is not known. A deadlock concerns several threads,
   * so only its message has these. */
  uint64_t thread_id; /* the system's, as ps, gdb and perf show it */
  uint64_t context;   /* see uvs_context() */
  uint64_t function;  /* the address of your function that the library called */
  const char* function_name; /* as uvs_function_name() writes it */
  const char* system_call;   /* that it is blocked in: "read", or a number */
  const char* stack; /* such names, the innermost first, with " < " between */
} uvs_event_t;

/* Called on whichever thread noticed, with no lock held. */
typedef void (*uvs_event_cb)(const uvs_event_t* event, void* data);

/* An event callback that writes one line to standard error. */
UVS_EXTERN void uvs_log_stderr(const uvs_event_t* event, void* data);

/* Any thread. From now on, the report of a slow task, a deadlock, a straggler
 * or a stalled host holds the stuck thread's stack. This installs a handler for
 * `signum`, which the program must not use for anything else, and unblocks it
 * in private and host threads. Call it early: a thread that is in the middle of
 * its tasks cannot answer until it has ended them.
 *
 * Only a thread that is being reported gets the signal. As any signal does, it
 * makes a sleep or a poll return early with EINTR. No thread waits for the
 * answer: the report comes when there is one, or without one after 250 ms.
 *
 * The handler allocates nothing, and takes no lock of its own. But the C
 * library's unwinder takes one before glibc 2.35, or if a JIT has registered
 * frames with it. A thread that is signalled in the middle of throwing an
 * exception or loading a library could then hang.
 *   UV_EINVAL    no such signal, or one that is for faults or cannot be caught
 *   UV_EBUSY     it has a handler, or is ignored
 *   UV_EALREADY  stacks are on, with another signal
 *   UV_ENOTSUP   no unwinder here: it needs Linux and glibc
 *   UV_ENOMEM    they are on, but threads that exist may not answer yet */
UVS_EXTERN int uvs_stack_capture_enable(int signum);

/* Writes a name for the code at an address, cut to `size`, and returns
 * `buffer`. It is "search (server+0x1a40)": the function, its module, and the
 * offset that addr2line takes. A stripped module gives "server+0x1a40". It
 * reads the module's file, so keep it off hot paths. Any thread. */
UVS_EXTERN char* uvs_function_name(uint64_t function,
                                   char* buffer,
                                   size_t size);

#ifdef __cplusplus
}
#endif

#endif
