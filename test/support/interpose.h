/* Standing in for a function of libuv's or libc's:
 *
 *   INTERPOSE(pipe2);
 *   int interposed_pipe2(int fds[2], int flags) {
 *     return REAL(pipe2)(fds, flags);
 *   }
 *
 * It takes the calls of the test, and of uvsched unless that is a DLL. With ELF
 * it takes libuv's too. */
#ifndef TEST_SUPPORT_INTERPOSE_H
#define TEST_SUPPORT_INTERPOSE_H

#include <uv.h>

#include "support/compiler.h"

#if defined(_WIN32)

/* The program calls a DLL's function through a pointer of this name. */
#define INTERPOSE(name)                                                    \
  extern __typeof__(name)* __imp_##name;                                   \
  static __typeof__(name)* real_##name;                                    \
  __typeof__(name) interposed_##name;                                      \
  AT_START(interpose_##name) {                                             \
    DWORD before;                                                          \
                                                                           \
    VirtualProtect(&__imp_##name, sizeof(void*), PAGE_READWRITE, &before); \
    real_##name = __imp_##name;                                            \
    __imp_##name = interposed_##name;                                      \
  }                                                                        \
  struct interposed_##name

#define REAL(name) real_##name

#elif defined(__APPLE__)

#include <dlfcn.h>

#define INTERPOSE(name) __typeof__(name) interposed_##name __asm__("_" #name)
#define REAL(name) (__extension__(__typeof__(name)*) dlsym(RTLD_NEXT, #name))

#else

#include <dlfcn.h>

/* A sanitizer must see the call, and clang's is not the next definition. */
#define INTERPOSE(name)                                             \
  __typeof__(name) sanitizer_##name __asm__("__interceptor_" #name) \
      __attribute__((weak));                                        \
  __typeof__(name) interposed_##name __asm__(#name)

#define REAL(name)                                             \
  (sanitizer_##name != NULL ? sanitizer_##name                 \
                            : __extension__(__typeof__(name)*) \
                                  dlsym(RTLD_NEXT, #name))

#endif

#endif
