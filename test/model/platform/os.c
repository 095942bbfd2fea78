/* Stands in for lib/os. No thread is cancelled or exits early. */

#include "exec/self.h"
#include "os/cpu_clock.h"
#include "os/thread.h"
#include "os/wait.h"
#include "platform/platform.h"

typedef struct {
  uv_thread_cb main;
  void* arg;
  latch_t ended;
} thread_t;

static uvs__self_t selves[MODEL_THREADS];

uvs__self_t* model_self(void);

uvs__self_t* model_self(void) {
  return &selves[model_thread()];
}

static void* thread_main(void* arg) {
  thread_t* thread = arg;

  uvs__self = (uvs__self_t){0};
  thread->main(thread->arg);
  latch_open(&thread->ended);
  return NULL;
}

int uvs__thread_start(uv_thread_t* thread,
                      size_t stack_size,
                      uv_thread_cb main,
                      void* arg) {
  thread_t* state = calloc(1, sizeof(*state));

  (void) stack_size;
  state->main = main;
  state->arg = arg;
  *thread = (uv_thread_t) state;
  model_spawn(thread_main, state);
  return 0;
}

int uv_thread_join(uv_thread_t* thread) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  thread_t* state = (thread_t*) *thread;

  latch_wait(&state->ended);
  free(state);
  return 0;
}

void uvs__thread_set_name(const char* name, const char* suffix) {
  (void) name;
  (void) suffix;
}

bool uvs__thread_allow_cancel(bool allow) {
  return allow;
}

void uvs__close_nocancel(int fd) {
  (void) fd;
}

void uvs__thread_guard(uv_thread_cb body, uv_thread_cb on_exit, void* arg) {
  (void) on_exit;
  body(arg);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
void uvs__back_off(unsigned* steps) {
  (void) steps;
  model_yield();
}

int uvs__uv_loop_init(uv_loop_t* loop);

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
  return 4;
}
