/* The environment is read at the first request, as libuv reads
 * UV_THREADPOOL_SIZE, so a process that makes none hears of no bad value. */

#include "preload/pools.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "preload/message.h"
#include "preload/metrics_file.h"
#include "preload/settings.h"
#include "preload/trace_file.h"

enum { CHECKS_PER_SLOW_MS = 4, LONGEST_CHECK_INTERVAL_MS = 1000 };
enum { SLOW_MS_FOR_STACKS = 1000 };

/* NULL if there is to be no metrics file. */
static char* metrics_pattern;
/* Relaxed: it is set within the once, and only picks who turns them on. */
static atomic_bool wants_stacks;

/* Its text, or NULL if it is unset, empty or bad. */
static const char* read_setting(uvs__setting_id_t id) {
  const uvs__setting_t* setting = &uvs__settings[id];
  const char* text = getenv(setting->variable);
  const char* complaint;

  if (text == NULL || *text == '\0')
    return NULL;

  complaint = setting->check(text);
  if (complaint == NULL)
    return text;
  uvs__say("uvsched: warning: ignoring %s=%s: %s",
           setting->variable,
           text,
           complaint);
  return NULL;
}

/* 0, which picks an option's default, if there is none. */
static int32_t read_number(uvs__setting_id_t id) {
  const char* text = read_setting(id);

  return text != NULL ? (int32_t) strtol(text, NULL, 10) : 0;
}

/* The advice after the message's last ';' names what only C code can set. */
static void report_slow_request(const uvs_event_t* event, void* data) {
  const char* advice = strrchr(event->message, ';');
  size_t length = strlen(event->message);

  (void) data;
  /* Short of memory, a message is cut before its advice. */
  if (advice != NULL)
    length = (size_t) (advice - event->message);
  if (event->kind == UVS_EVENT_SLOW_TASK)
    uvs__say("uvsched: warning: %.*s", (int) length, event->message);
}

/* Few programs use SIGURG, and it is ignored by default. So one that is still
 * pending does no harm after the program has reset its handlers, or an exec. */
static void enable_stacks(void) {
  int err = uvs_stack_capture_enable(SIGURG);

  if (err == UV_EBUSY)
    uvs__say("uvsched: warning: no stacks, as the program uses SIGURG");
  else if (err == UV_ENOTSUP)
    uvs__say("uvsched: warning: no stacks, as the C library has no unwinder");
}

static void configure_pool(uvs_pool_kind_t kind, const uvs_options_t* options) {
  int err = uvs_default_pool_configure(kind, options);

  if (err != 0)
    uvs__say("uvsched: warning: a pool refused its settings, with error %d",
             err);
}

static void configure_pools(void) {
  const char* metrics_file = read_setting(UVS__METRICS_FILE);
  const char* trace = read_setting(UVS__TRACE);
  int32_t slow_ms = read_number(UVS__SLOW_MS);
  uvs_options_t options = {0};

  if (metrics_file != NULL) {
    metrics_pattern = uvs__pattern_make_absolute(metrics_file);
    options.flags = UVS_TIMINGS;
  }
  if (trace != NULL && (trace = uvs__pattern_make_absolute(trace)) != NULL)
    uvs__trace_file_start(trace);
  if (read_number(UVS__STACKS) != 0) {
    atomic_store_explicit(&wants_stacks, true, memory_order_relaxed);
    if (slow_ms == 0)
      slow_ms = SLOW_MS_FOR_STACKS;
  }
  if (slow_ms > 0) {
    options.on_event = report_slow_request;
    options.task_timeout_ms = slow_ms;
    options.watchdog_interval_ms = (slow_ms - 1) / CHECKS_PER_SLOW_MS + 1;
    if (options.watchdog_interval_ms > LONGEST_CHECK_INTERVAL_MS)
      options.watchdog_interval_ms = LONGEST_CHECK_INTERVAL_MS;
  }

  options.max_threads = read_number(UVS__FS_THREADS);
  configure_pool(UVS_POOL_FS, &options);
  options.max_threads = read_number(UVS__DNS_THREADS);
  configure_pool(UVS_POOL_DNS, &options);
  options.max_threads = read_number(UVS__WORK_THREADS);
  configure_pool(UVS_POOL_WORK, &options);
}

uvs_executor_t* uvs__preload_pool(uvs_pool_kind_t kind) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static atomic_flag warned = ATOMIC_FLAG_INIT;
  uvs_executor_t* pool;

  pthread_once(&once, configure_pools);
  /* This loads the unwinder, so a plugin's constructor must not wait for it. */
  if (atomic_load_explicit(&wants_stacks, memory_order_relaxed) &&
      atomic_exchange_explicit(&wants_stacks, false, memory_order_relaxed))
    enable_stacks();
  uvs__trace_file_note_request();
  pool = uvs_default_pool(kind);

  /* Relaxed: the flag guards no data. */
  if (pool == NULL &&
      !atomic_flag_test_and_set_explicit(&warned, memory_order_relaxed))
    uvs__say("uvsched: warning: cannot start a pool, so libuv's is used");
  if (metrics_pattern != NULL)
    uvs__metrics_file_start(metrics_pattern);
  return pool;
}
