/* Stands in for the platforms of lib/os. No thread is cancelled or exits early,
 * and the process never forks. */

#include <assert.h>
#include <stdio.h>

#include "engine/self.h"
#include "loop/binding.h"
#include "os/cpu_clock.h"
#include "os/loop_init.h"
#include "os/process.h"
#include "os/stack.h"
#include "os/symbol.h"
#include "os/thread.h"
#include "os/thread_id.h"
#include "os/wait.h"
#include "platform/platform.h"
#include "submit/overflow.h"
#include "trace/rings.h"

enum { CPUS = 4 };

typedef struct {
  uv_thread_cb main;
  void* arg;
  latch_t ended;
} thread_t;

typedef struct {
  unsigned cache_user;
  uint32_t held_locks;
  uvs__loop_thread_t loop_thread;
  const uvs__engine_t* overflowing;
  uvs__prefetch_hints_t prefetch_hints;
  uvs__self_t self;
} thread_locals_t;

static thread_locals_t thread_locals[MODEL_THREADS];
static uv_mutex_t process_mutex;

uint32_t uvs__process_generation;
uvs__trace_switch_t uvs__trace_switch; /* always off */

#define THREAD_LOCAL(name)                                \
  __typeof__(thread_locals[0].name)* model_##name(void);  \
  __typeof__(thread_locals[0].name)* model_##name(void) { \
    return &thread_locals[model_thread()].name;           \
  }

THREAD_LOCAL(cache_user)
THREAD_LOCAL(held_locks)
THREAD_LOCAL(loop_thread)
THREAD_LOCAL(overflowing)
THREAD_LOCAL(prefetch_hints)
THREAD_LOCAL(self)

void thread_locals_clear(void) {
  thread_locals[model_thread()] = (thread_locals_t){0};
}

static void* thread_main(void* arg) {
  thread_t* thread = arg;

  thread_locals_clear();
  thread->main(thread->arg);
  latch_open(&thread->ended);
  return NULL;
}

static thread_t* thread_of(uv_thread_t thread) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return (thread_t*) thread;
}

void uvs__thread_attributes_init(uvs__thread_attributes_t* attributes,
                                 size_t stack_size,
                                 bool inherit_signals) {
  (void) inherit_signals;
  attributes->stack_size = stack_size;
}

int uvs__thread_create(uv_thread_t* thread,
                       const uvs__thread_attributes_t* attributes,
                       uv_thread_cb main,
                       void* arg) {
  thread_t* state = calloc(1, sizeof(*state));

  (void) attributes;
  state->main = main;
  state->arg = arg;
  *thread = (uv_thread_t) state;
  model_spawn(thread_main, state);
  return 0;
}

int uv_thread_join(uv_thread_t* thread) {
  latch_wait(&thread_of(*thread)->ended);
  free(thread_of(*thread));
  return 0;
}

bool uvs__thread_try_join(uv_thread_t thread) {
  return latch_is_open(&thread_of(thread)->ended) &&
         uv_thread_join(&thread) == 0;
}

void uvs__thread_set_signal_mask(const uvs__thread_attributes_t* attributes) {
  (void) attributes;
}

void uvs__thread_set_name(const char* name, const char* suffix) {
  (void) name;
  (void) suffix;
}

uint64_t uvs__thread_id(void) {
  return (uint64_t) model_thread() + 1;
}

void uvs__thread_system_call(uint64_t thread_id, char* name, size_t size) {
  (void) thread_id;
  snprintf(name, size, "%s", "");
}

void uvs__symbol_find(uvs__symbol_t* symbol, uintptr_t address) {
  *symbol = (uvs__symbol_t){.offset = address};
}

void uvs__stack_accept_requests(void) {}

uvs__stack_request_t* uvs__stack_request(uint64_t thread_id) {
  (void) thread_id;
  return NULL;
}

bool uvs__thread_allow_cancel(bool allow) {
  return allow;
}

void uvs__thread_guard(uv_thread_cb body, uv_thread_cb on_exit, void* arg) {
  (void) on_exit;
  body(arg);
}

void uvs__thread_run_despite_exit(uv_thread_cb body, void* arg) {
  body(arg);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
void uvs__back_off(unsigned* steps) {
  (void) steps;
  model_yield();
}

void uvs__process_lock(void) {
  uv_mutex_lock(&process_mutex);
}

void uvs__process_unlock(void) {
  uv_mutex_unlock(&process_mutex);
}

int uvs__uv_loop_init(uv_loop_t* loop) {
  return uv_loop_init(loop);
}

uvs__cpu_clock_t uvs__cpu_clock_self(void) {
  return 0;
}

uint64_t uvs__cpu_clock_read(uvs__cpu_clock_t clock) {
  (void) clock;
  return 0;
}

uint64_t uv_hrtime(void) {
  return model_now();
}

unsigned int uv_available_parallelism(void) {
  return CPUS;
}

unsigned uvs__machine_cpus(void) {
  return CPUS;
}

/* So that a failed assert() of the library's comes with a trace. */
void __assert_fail(const char* assertion,
                   const char* file,
                   unsigned int line,
                   const char* function) {
  (void) file;
  (void) line;
  (void) function;
  model_fail(assertion);
}
