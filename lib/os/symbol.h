/* Names for the addresses of code. */
#ifndef UVS_OS_SYMBOL_H
#define UVS_OS_SYMBOL_H

#include <stdint.h>

/* A name that is too long is cut short. */
typedef struct {
  char module[128];   /* the program's or library's file name, or "" */
  uintptr_t offset;   /* the address as that file has it, for addr2line */
  char function[256]; /* or "" */
  uintptr_t start;    /* the address of that function, or 0 */
} uvs__symbol_t;

/* It must not wait for a thread that is stuck in loading a library. */
void uvs__symbol_find(uvs__symbol_t* symbol, uintptr_t address);

#endif
