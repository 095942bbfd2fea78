/* libuv closes descriptors with syscall(), which ThreadSanitizer does not see,
 * and so it takes the reuse of a number by another thread for a race. Under it,
 * the linker sends syscall() here, and those calls go through close(). */

#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall_with_visible_close(long number, ...);

static long (*real)(long, ...);

/* Early, as dlsym() would wait for a thread that is loading a plugin. */
__attribute__((constructor(101))) static void find_real(void) {
  void* symbol = dlsym(RTLD_NEXT, "syscall");

  memcpy(&real, &symbol, sizeof(real));
}

long syscall_with_visible_close(long number, ...) {
  long arg[6];
  va_list args;

  va_start(args, number);
  for (int i = 0; i < 6; i++)
    arg[i] = va_arg(args, long);
  va_end(args);

  if (number == SYS_close)
    return close((int) arg[0]);
  return real(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}
