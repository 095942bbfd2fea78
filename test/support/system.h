/* The calls that differ between POSIX and Windows. Each fails the test if the
 * system refuses it. */
#ifndef TEST_SUPPORT_SYSTEM_H
#define TEST_SUPPORT_SYSTEM_H

#include "support/test.h"

/* For dup(), umask() and the like. */
#if HAS_POSIX
#include <unistd.h>
#else
#include <io.h>
#endif

/* For the calling thread. */
NORETURN void thread_exit(void);
void thread_yield(void);
/* On Windows, it yields for anything under a millisecond. */
void thread_sleep_ns(uint64_t ns);
/* As a thread-local destructor. A process may set only one function. */
void at_thread_exit(uv_thread_cb cb, void* arg);
/* As the system's own tools show it, where it has one. */
uint64_t own_thread_id(void);
uint64_t thread_cpu_ns(void);
size_t thread_stack_size(void);
/* Keeps the process to one CPU. It needs HAS_AFFINITY. */
void pin_to_one_cpu(void);

/* Gives libuv's own pool one thread, here and in the programs started later. */
void shrink_libuv_pool(void);

/* One mutex for the support code. It needs no set-up. */
void support_lock(void);
void support_unlock(void);

/* Zeroed pages, and making any access to them a crash. */
void* pages_create(size_t size);
void pages_forbid(void* pages, size_t size);

/* The two ends of a TCP connection. */
void connect_over_loopback(uv_os_sock_t ends[2]);
uv_os_sock_t socket_of(const void* handle);
void socket_close(uv_os_sock_t end);
void socket_write(uv_os_sock_t end, const void* bytes, size_t size);
/* These two return as recv() does. The second never waits. */
int socket_read(uv_os_sock_t end, void* bytes, size_t size);
int socket_try_read(uv_os_sock_t end, void* bytes, size_t size);

/* Opens a stream that uvs_stream_move() takes on any system, and returns its
 * other end. */
uv_os_sock_t open_movable_stream(uv_loop_t* loop, union uv_any_handle* stream);

/* For the two ends of a uv_pipe(). */
void file_close(uv_file file);
void file_write(uv_file file, const void* bytes, size_t size);
int file_read(uv_file file, void* bytes, size_t size);

/* Makes a temporary directory the current one; leaves and removes it. */
void enter_temporary_directory(void);
void leave_temporary_directory(void);

#endif
