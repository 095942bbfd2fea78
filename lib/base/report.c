#include "base/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "base/lock_order.h"
#include "base/time.h"
#include "os/thread.h"

#define THROTTLE_NS (1000 * UVS__MS)

/* A message up to this long needs no allocation. */
enum { SHORT_MESSAGE_SIZE = 512 };

/* Returns the size that the whole text needs. */
UVS__PRINTF(4, 0)
static size_t compose(char* text,
                      size_t size,
                      const char* name,
                      const char* format,
                      va_list args) {
  size_t prefix = (size_t) snprintf(text, size, "scheduler \"%s\": ", name);
  size_t used = prefix < size ? prefix : size - 1;
  size_t rest;
  va_list copy;

  va_copy(copy, args);
  rest = (size_t) vsnprintf(text + used, size - used, format, copy);
  va_end(copy);
  return prefix + rest + 1;
}

void uvs__report(const uvs__reporter_t* reporter,
                 uvs_event_t event,
                 const char* format,
                 ...) {
  /* Each buffer holds the text, and behind it the escaped text. */
  char on_stack[SHORT_MESSAGE_SIZE * (1 + UVS__ESCAPE_SIZE)];
  char* text = on_stack;
  bool cancellable;
  va_list args;
  size_t size;

  assert(uvs__holds_no_lock());
  if (reporter->on_event == NULL)
    return;

  /* A dump of many threads is long. Short of memory, its start must do. */
  va_start(args, format);
  size = compose(text, SHORT_MESSAGE_SIZE, reporter->name, format, args);
  if (size > SHORT_MESSAGE_SIZE)
    text = uvs__malloc(size * (1 + UVS__ESCAPE_SIZE));
  if (text == NULL) {
    text = on_stack;
    size = SHORT_MESSAGE_SIZE;
  } else if (text != on_stack) {
    compose(text, size, reporter->name, format, args);
  }
  va_end(args);

  uvs__escape(text + size, text);
  event.sched_name = reporter->name;
  event.message = text + size;

  /* Loggers write, and the caller may be half-way through a submission. */
  cancellable = uvs__thread_allow_cancel(false);
  reporter->on_event(&event, reporter->data);
  uvs__thread_allow_cancel(cancellable);
  if (text != on_stack)
    uvs__free(text);
}

bool uvs__throttle_allows(uvs__throttle_t* throttle, uint64_t now) {
  /* Relaxed, twice: it guards no other data. */
  uint64_t next_at =
      atomic_load_explicit(&throttle->next_at, memory_order_relaxed);

  return now >= next_at &&
         atomic_compare_exchange_strong_explicit(&throttle->next_at,
                                                 &next_at,
                                                 now + THROTTLE_NS,
                                                 memory_order_relaxed,
                                                 memory_order_relaxed);
}

void uvs_log_stderr(const uvs_event_t* event, void* data) {
  (void) data;
  fprintf(stderr,
          "uvsched: %s: %s\n",
          event->level == UVS_LEVEL_ERROR ? "error" : "warning",
          event->message);
}
