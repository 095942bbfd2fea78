/* What the process holds. Sanitizers and libuv keep threads and descriptors of
 * their own, so compare with an earlier count. */
#ifndef TEST_SUPPORT_PROCESS_H
#define TEST_SUPPORT_PROCESS_H

#include <uv.h>

/* A joined thread may be counted a moment longer: use WAIT_UNTIL. */
int count_threads(void);
int count_descriptors(void);
/* Lets the process open just `spare` more, until the second call. */
void limit_descriptors(int spare);
void unlimit_descriptors(void);
/* Open or closing, the library's included. */
int count_handles(uv_loop_t* loop);

/* Neither ThreadSanitizer nor qemu-user can follow a thread that is started in
 * the forked child of a process that has threads. */
int child_may_start_threads(void);

/* The two ends of a TCP connection. */
void connect_over_loopback(int fds[2]);

/* Stops this process, and has a child continue it. */
void stop_process_for(unsigned ms);

#endif
