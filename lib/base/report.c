#include "base/report.h"

#include <stdio.h>

#include "base/alloc.h"
#include "os/thread.h"

enum { MESSAGE_SIZE = 2048, NAME_SHOWN = 256 };

/* Names and labels are the user's text: none may break a line or steer a
 * terminal. */
static void mask_control_characters(char* text) {
  for (; *text != '\0'; text++) {
    if ((unsigned char) *text < ' ' || *text == '\x7f')
      *text = '?';
  }
}

/* Returns the size that the whole message needs. */
UVS__PRINTF(4, 0)
static size_t compose(char* message,
                      size_t size,
                      const char* name,
                      const char* format,
                      va_list args) {
  size_t used = (size_t) snprintf(
      message, size, "scheduler \"%.*s\": ", NAME_SHOWN, name);
  va_list copy;

  va_copy(copy, args);
  used += (size_t) vsnprintf(message + used, size - used, format, copy);
  va_end(copy);
  mask_control_characters(message);
  return used + 1;
}

void uvs__vreport(const uvs__reporter_t* reporter,
                  uvs_event_t event,
                  const char* format,
                  va_list args) {
  char message[MESSAGE_SIZE];
  bool cancellable;
  char* whole = NULL;
  size_t size;

  if (reporter->on_event == NULL)
    return;

  /* A dump of many threads is long. Short of memory, its start must do. */
  size = compose(message, sizeof(message), reporter->name, format, args);
  if (size > sizeof(message))
    whole = uvs__malloc(size);
  if (whole != NULL)
    compose(whole, size, reporter->name, format, args);

  event.sched_name = reporter->name;
  event.message = whole != NULL ? whole : message;

  /* Loggers write, and the caller may be half-way through a submission. */
  cancellable = uvs__thread_allow_cancel(false);
  reporter->on_event(&event, reporter->data);
  uvs__thread_allow_cancel(cancellable);
  uvs__free(whole);
}

void uvs__report(const uvs__reporter_t* reporter,
                 uvs_event_t event,
                 const char* format,
                 ...) {
  va_list args;

  va_start(args, format);
  uvs__vreport(reporter, event, format, args);
  va_end(args);
}

void uvs_log_stderr(const uvs_event_t* event, void* data) {
  (void) data;
  fprintf(stderr,
          "uvsched: %s: %s\n",
          event->level == UVS_LEVEL_ERROR ? "error" : "warning",
          event->message);
}
