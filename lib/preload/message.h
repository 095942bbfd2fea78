/* Lines for standard error. */
#ifndef UVS_PRELOAD_MESSAGE_H
#define UVS_PRELOAD_MESSAGE_H

/* Writes one line, whatever the arguments hold: control characters become '?'.
 * It leaves the program's `stderr` stream and its lock alone. */
__attribute__((format(printf, 1, 2))) void uvs__say(const char* format, ...);

#endif
