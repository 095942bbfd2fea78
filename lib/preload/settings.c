#include "preload/settings.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/message.h"

static bool is_number_up_to(const char* text, long most) {
  long number = strtol(text, NULL, 10);

  return text[strspn(text, "0123456789")] == '\0' && number >= 1 &&
         number <= most;
}

static const char* check_threads(const char* text) {
  return is_number_up_to(text, 1024) ? NULL : "not a number from 1 to 1024";
}

static const char* check_ms(const char* text) {
  return is_number_up_to(text, 86400000) ? NULL
                                         : "not a number from 1 to 86400000";
}

static const char* check_switch(const char* text) {
  return strcmp(text, "0") == 0 || strcmp(text, "1") == 0 ? NULL : "not 0 or 1";
}

static const char* check_pattern(const char* text) {
  char path[PATH_MAX];

  return uvs__pattern_expand(text, path);
}

const uvs__setting_t uvs__settings[UVS__SETTINGS] = {
    [UVS__WORK_THREADS] = {"work-threads",
                           "UVSCHED_WORK_THREADS",
                           check_threads,
                           false},
    [UVS__FS_THREADS] = {"fs-threads",
                         "UVSCHED_FS_THREADS",
                         check_threads,
                         false},
    [UVS__DNS_THREADS] = {"dns-threads",
                          "UVSCHED_DNS_THREADS",
                          check_threads,
                          false},
    [UVS__SLOW_MS] = {"slow-ms", "UVSCHED_SLOW_MS", check_ms, false},
    [UVS__STACKS] = {"stacks", "UVSCHED_STACKS", check_switch, true},
    [UVS__METRICS_FILE] = {"metrics-file",
                           "UVSCHED_METRICS_FILE",
                           check_pattern,
                           false},
    [UVS__TRACE] = {"trace", "UVSCHED_TRACE", check_pattern, false},
};

static const char* check_replaceable(const char* path) {
  char copy[PATH_MAX];
  struct stat info;

  if (path[0] == '\0' || path[strlen(path) - 1] == '/')
    return "not the name of a file";

  /* The rename would put a file in the place of, say, /dev/stdout. */
  if (lstat(path, &info) == 0) {
    if (!S_ISREG(info.st_mode))
      return "not a regular file";
  } else if (errno != ENOENT) {
    return strerror(errno);
  }

  snprintf(copy, sizeof(copy), "%s", path);
  return access(dirname(copy), W_OK | X_OK) == 0 ? NULL : strerror(errno);
}

const char* uvs__pattern_expand(const char* pattern, char path[PATH_MAX]) {
  size_t used = 0;

  path[0] = '\0';
  for (const char* next = pattern; *next != '\0'; next++) {
    size_t room = PATH_MAX - used;

    if (*next != '%' || *++next == '%')
      used += (size_t) snprintf(path + used, room, "%c", *next);
    else if (*next == 'p')
      used += (size_t) snprintf(path + used, room, "%d", (int) getpid());
    else
      return "only p or % may follow a %";

    if (used >= PATH_MAX)
      return strerror(ENAMETOOLONG);
  }
  return check_replaceable(path);
}

char* uvs__pattern_make_absolute(const char* pattern) {
  char directory[PATH_MAX] = "";
  char* absolute = NULL;
  char* end;

  if (pattern[0] == '/' || getcwd(directory, sizeof(directory)) != NULL)
    absolute = malloc(2 * strlen(directory) + strlen(pattern) + sizeof("/"));
  if (absolute == NULL) {
    uvs__say("uvsched: cannot write %s: %s", pattern, strerror(errno));
    return NULL;
  }

  end = absolute;
  for (const char* next = directory; *next != '\0'; next++) {
    if (*next == '%')
      *end++ = '%';
    *end++ = *next;
  }
  sprintf(end, pattern[0] == '/' ? "%s" : "/%s", pattern);
  return absolute;
}
