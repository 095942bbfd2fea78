#include "preload/trace_file.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uvsched.h>

#include "preload/message.h"
#include "preload/replace.h"
#include "preload/settings.h"

static const char* trace_pattern;

/* Release pairs with the acquire in uvs__trace_file_write(), which goes on to
 * read the pattern. */
static atomic_bool has_news;

static void forget_parents_requests(void) {
  atomic_store(&has_news, false);
}

void uvs__trace_file_start(const char* pattern) {
  int err = uvs_trace_start(0);

  if (err != 0) {
    uvs__say("uvsched: warning: cannot record a trace: %s", strerror(-err));
    return;
  }

  trace_pattern = pattern;
  pthread_atfork(NULL, NULL, forget_parents_requests);
  atexit(uvs__trace_file_write);
}

void uvs__trace_file_note_request(void) {
  if (trace_pattern != NULL)
    atomic_store_explicit(&has_news, true, memory_order_release);
}

/* Returns what went wrong, or NULL. */
static const char* write_trace(const char* path) {
  uv_buf_t text;
  int err = -uvs_trace_json(&text);

  if (err == 0)
    err = uvs__replace_file(path, &text);
  uvs_free(text.base);
  return err != 0 ? strerror(err) : NULL;
}

void uvs__trace_file_write(void) {
  char path[PATH_MAX];
  const char* complaint;

  if (!atomic_exchange_explicit(&has_news, false, memory_order_acquire))
    return;

  complaint = uvs__pattern_expand(trace_pattern, path);
  if (complaint == NULL)
    complaint = write_trace(path);
  if (complaint != NULL)
    uvs__say("uvsched: warning: cannot write %s: %s", trace_pattern, complaint);
}
