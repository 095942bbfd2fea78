/* What the process holds. Sanitizers and libuv keep threads and descriptors of
 * their own, so compare with an earlier count. */
#ifndef TEST_SUPPORT_PROCESS_H
#define TEST_SUPPORT_PROCESS_H

#include <uv.h>

/* A joined thread may be counted a moment longer: use WAIT_UNTIL. */
int count_threads(void);
/* On Windows: the handles of files, sockets and completion ports. */
int count_descriptors(void);
/* Lets the process open just `spare` more, until the second call. They need
 * HAS_DESCRIPTOR_LIMIT. */
void limit_descriptors(int spare);
void unlimit_descriptors(void);
/* Open or closing, the library's included. */
int count_handles(uv_loop_t* loop);

/* Neither ThreadSanitizer nor qemu-user can follow a thread that is started in
 * the forked child of a process that has threads. */
int child_may_start_threads(void);

/* Each returns the program's exit status. -1 leaves a file out. */
int64_t run_program(char** args, uv_file input, uv_file output, int timeout_s);
/* One run of one of this program's tests. */
int64_t run_self(const char* test, int run, int timeout_s);

/* Stops this process, and has a child continue it. It needs HAS_SIGNALS. */
void stop_process_for(unsigned ms);

#endif
