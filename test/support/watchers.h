/* Open handles on the fixture's private loops, whose callbacks can be made to
 * block. */
#ifndef TEST_SUPPORT_WATCHERS_H
#define TEST_SUPPORT_WATCHERS_H

#include "support/fixture.h"

enum {
  IN_IO_CALLBACK,
  IN_CHECK_CALLBACK,
  IN_CLOSE_CALLBACK,
  IN_TIMER_CALLBACK,
  IN_PREPARE_CALLBACK,
  CALLBACK_KINDS
};

/* fixture_start(), then opens the handles on each of the first M threads, of
 * which there may be three. An abort closes them. */
void watchers_start(uvs_options_t options);
/* Unblocks the threads, aborts the scheduler, and does fixture_finish(). */
void watchers_finish(void);

/* Once the thread is idle, wakes it by I/O, which the scheduler cannot foresee,
 * and returns when it blocks in that kind of callback. */
void block_in_callback(int thread, int kind);
void unblock_callback(int thread);

uvs_thread_info_t info_of_thread(int thread);

#endif
