/* Standing in for a function of libc's, also towards libuv:
 *
 *   INTERPOSE(pipe2);
 *   int interposed_pipe2(int fds[2], int flags) {
 *     return REAL(pipe2)(fds, flags);
 *   }
 */
#ifndef TEST_SUPPORT_INTERPOSE_H
#define TEST_SUPPORT_INTERPOSE_H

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
