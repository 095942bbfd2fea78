#include "faults/sweep/shortage.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uvsched.h>

#include "support/interpose.h"
#include "support/test.h"

/* Relaxed where threads meet, to order nothing that the library should. */
static _Atomic(resource_t) scarce;
static atomic_int countdown;
static atomic_bool lasts;
static atomic_int blocks;

void shortage_begin(resource_t resource, int nth, bool lasting) {
  countdown = nth;
  lasts = lasting;
  scarce = resource;
}

bool shortage_end(void) {
  scarce = 0;
  return countdown <= 0;
}

static bool fails(resource_t resource, int error) {
  int left;

  if (scarce != resource)
    return false;

  left = atomic_fetch_sub_explicit(&countdown, 1, memory_order_relaxed) - 1;
  if (left > 0 || (left < 0 && !lasts))
    return false;

  errno = error;
  return true;
}

static void* counted(void* block, int change) {
  if (block != NULL)
    atomic_fetch_add_explicit(&blocks, change, memory_order_relaxed);
  return block;
}

static void* scarce_malloc(size_t size) {
  return fails(MEMORY, ENOMEM) ? NULL : counted(malloc(size), 1);
}

static void* scarce_calloc(size_t count, size_t size) {
  return fails(MEMORY, ENOMEM) ? NULL : counted(calloc(count, size), 1);
}

static void* counted_realloc(void* block, size_t size) {
  int change = block == NULL;

  return counted(realloc(block, size), change);
}

static void* scarce_realloc(void* block, size_t size) {
  return fails(MEMORY, ENOMEM) ? NULL : counted_realloc(block, size);
}

static void counted_free(void* block) {
  free(counted(block, -1));
}

void shortage_install(void) {
  REQUIRE_OK(uvs_replace_allocator(
      scarce_malloc, scarce_realloc, scarce_calloc, counted_free));
  /* libuv aborts if it cannot grow a loop's table of watchers. */
  REQUIRE_OK(uv_replace_allocator(
      scarce_malloc, counted_realloc, scarce_calloc, counted_free));
}

int count_blocks(void) {
  return blocks;
}

INTERPOSE(uv_thread_create_ex);
int interposed_uv_thread_create_ex(uv_thread_t* thread,
                                   const uv_thread_options_t* options,
                                   uv_thread_cb entry,
                                   void* arg) {
  if (fails(THREADS, EAGAIN))
    return UV_EAGAIN;
  return REAL(uv_thread_create_ex)(thread, options, entry, arg);
}

#if HAS_EPOLL
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

INTERPOSE(epoll_create1);
INTERPOSE(eventfd);
INTERPOSE(pipe2);
INTERPOSE(fcntl);

int interposed_epoll_create1(int flags) {
  return fails(DESCRIPTORS, EMFILE) ? -1 : REAL(epoll_create1)(flags);
}

int interposed_eventfd(unsigned count, int flags) {
  return fails(DESCRIPTORS, EMFILE) ? -1 : REAL(eventfd)(count, flags);
}

int interposed_pipe2(int fds[2], int flags) {
  return fails(DESCRIPTORS, EMFILE) ? -1 : REAL(pipe2)(fds, flags);
}

/* Reads an argument that may not be there, as libc's own does. */
int interposed_fcntl(int fd, int command, ...) {
  va_list args;
  void* arg;

  va_start(args, command);
  arg = va_arg(args, void*);
  va_end(args);

  if (command == F_DUPFD_CLOEXEC && fails(DESCRIPTORS, EMFILE))
    return -1;
  return REAL(fcntl)(fd, command, arg);
}
#endif

INTERPOSE(uv_mutex_init);
INTERPOSE(uv_cond_init);

/* POSIX lets these two fail, although they never do with glibc. */
int interposed_uv_mutex_init(uv_mutex_t* mutex) {
  return fails(LOCKS, ENOMEM) ? UV_ENOMEM : REAL(uv_mutex_init)(mutex);
}

int interposed_uv_cond_init(uv_cond_t* cond) {
  return fails(LOCKS, ENOMEM) ? UV_ENOMEM : REAL(uv_cond_init)(cond);
}
