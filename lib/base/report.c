#include "base/report.h"

#include <stdio.h>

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

void uvs__vreport(const uvs__reporter_t* reporter,
                  uvs_event_t event,
                  const char* format,
                  va_list args) {
  char message[MESSAGE_SIZE];
  bool cancellable;
  size_t used;

  if (reporter->on_event == NULL)
    return;

  used = (size_t) snprintf(message,
                           sizeof(message),
                           "scheduler \"%.*s\": ",
                           NAME_SHOWN,
                           reporter->name);
  vsnprintf(message + used, sizeof(message) - used, format, args);
  mask_control_characters(message);
  event.sched_name = reporter->name;
  event.message = message;

  /* Loggers write, and the caller may be half-way through a submission. */
  cancellable = uvs__thread_allow_cancel(false);
  reporter->on_event(&event, reporter->data);
  uvs__thread_allow_cancel(cancellable);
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
