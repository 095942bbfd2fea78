#include "preload/message.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void uvs__say(const char* format, ...) {
  /* A pipe never mixes a write of this size with another. */
  char line[PIPE_BUF];
  size_t length;
  va_list args;

  va_start(args, format);
  vsnprintf(line, sizeof(line), format, args);
  va_end(args);

  length = strlen(line);
  for (size_t i = 0; i < length; i++) {
    if ((unsigned char) line[i] < ' ' || line[i] == '\x7f')
      line[i] = '?';
  }
  line[length] = '\n';
  while (write(STDERR_FILENO, line, length + 1) < 0 && errno == EINTR)
    continue;
}
