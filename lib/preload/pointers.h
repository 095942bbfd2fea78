/* Read before the preload's copy of the core: it turns each call of libuv there
 * into a call through the pointer that bind.c has set. */
#ifndef UVS_PRELOAD_POINTERS_H
#define UVS_PRELOAD_POINTERS_H

#include "preload/bind.h"

#define UVS__RENAME_LIBUV_SYMBOLS
#include "libuv_symbols.h"

#endif
