/* The settings. Each is an option of the launcher, which checks it and hands it
 * to the preload library in an environment variable. */
#ifndef UVS_PRELOAD_SETTINGS_H
#define UVS_PRELOAD_SETTINGS_H

#include <limits.h>
#include <stdbool.h>

typedef enum {
  UVS__WORK_THREADS,
  UVS__FS_THREADS,
  UVS__DNS_THREADS,
  UVS__SLOW_MS,
  UVS__STACKS,
  UVS__METRICS_FILE,
  UVS__TRACE,
  UVS__SETTINGS
} uvs__setting_id_t;

typedef struct {
  const char* option;
  const char* variable;
  /* Returns what is wrong with the text, or NULL. */
  const char* (*check)(const char* text);
  bool is_switch; /* the option takes no value, and sets the variable to 1 */
} uvs__setting_t;

extern const uvs__setting_t uvs__settings[UVS__SETTINGS];

/* A pattern is a path in which %p stands for the process id, and %% for %. */

/* Returns what is wrong with the pattern or with that file, or NULL. */
const char* uvs__pattern_expand(const char* pattern, char path[PATH_MAX]);
/* The pattern of the same file from any directory, for free(). NULL, after a
 * line on standard error, if there is none. */
char* uvs__pattern_make_absolute(const char* pattern);

#endif
