/* Finding the program's own libuv. */
#ifndef UVS_PRELOAD_BIND_H
#define UVS_PRELOAD_BIND_H

#include <stdbool.h>
#include <uv.h>

#include "libuv_symbols.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name that is declared */
#define UVS__POINTER_TO(name) __typeof__(name)* name;

typedef struct {
  UVS__LIBUV_SYMBOLS(UVS__POINTER_TO)
} uvs__libuv_t;

extern uvs__libuv_t uvs__libuv;

/* Any thread. Fills in uvs__libuv, the first time. False if this libuv cannot
 * run the pools, which it has said on standard error. If the process has no
 * libuv at all, it ends the process as the dynamic linker would have. */
bool uvs__bind_libuv(void);

/* Calls libuv's own uv_library_shutdown(), without binding. */
void uvs__shut_down_libuv(void);

#endif
