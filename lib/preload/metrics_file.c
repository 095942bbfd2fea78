/* The file has a thread of its own: on a pool it would count itself, and stop
 * just when that pool is stuck. */

#include "preload/metrics_file.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uvsched.h>

#include "preload/message.h"
#include "preload/replace.h"
#include "preload/settings.h"

enum { WRITE_INTERVAL_S = 1 };

/* Relaxed throughout: it picks the one caller that starts the thread, and the
 * mutex guards the data. */
static atomic_bool started;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char path[PATH_MAX]; /* empty when the file is not being kept */
static int last_error;

/* Returns 0 or an errno. */
static int write_metrics(void) {
  uv_buf_t text;
  int err = -uvs_metrics_prometheus(NULL, &text);

  if (err == 0) {
    err = uvs__replace_file(path, &text);
    uvs_free(text.base);
  }
  return err;
}

/* With the mutex. A failure that lasts is reported once. */
static void report_outcome(int err) {
  if (err != 0 && err != last_error)
    uvs__say("uvsched: warning: cannot write %s: %s", path, strerror(err));
  last_error = err;
}

/* Returns whether the file is still being kept. */
static bool update(bool is_last) {
  bool kept;

  pthread_mutex_lock(&mutex);
  if (path[0] != '\0')
    report_outcome(write_metrics());
  if (is_last)
    path[0] = '\0';
  kept = path[0] != '\0';
  pthread_mutex_unlock(&mutex);
  return kept;
}

static void* keep_updating(void* arg) {
  pthread_setname_np(pthread_self(), "uvsched-metrics");
  while (update(false))
    sleep(WRITE_INTERVAL_S);
  return arg;
}

/* The thread blocks all signals, so that it takes none of the program's. */
static int start_thread(void) {
  sigset_t all;
  sigset_t previous;
  pthread_t thread;
  int err;

  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  err = pthread_create(&thread, NULL, keep_updating, NULL);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return err != 0 ? err : pthread_detach(thread);
}

/* The thread is gone in a child, perhaps with the mutex. The child starts its
 * own at its first request. */
static void reset_after_fork(void) {
  pthread_mutex_init(&mutex, NULL);
  path[0] = '\0';
  atomic_store_explicit(&started, false, memory_order_relaxed);
}

static void register_handlers(void) {
  pthread_atfork(NULL, NULL, reset_after_fork);
  atexit(uvs__metrics_file_finish);
}

void uvs__metrics_file_start(const char* pattern) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  const char* complaint;

  if (atomic_load_explicit(&started, memory_order_relaxed))
    return;
  pthread_once(&once, register_handlers);
  if (atomic_exchange_explicit(&started, true, memory_order_relaxed))
    return;

  pthread_mutex_lock(&mutex);
  complaint = uvs__pattern_expand(pattern, path);
  if (complaint == NULL) {
    report_outcome(start_thread());
  } else {
    uvs__say("uvsched: warning: cannot write %s: %s", pattern, complaint);
    path[0] = '\0';
  }
  pthread_mutex_unlock(&mutex);
}

void uvs__metrics_file_finish(void) {
  update(true);
}
