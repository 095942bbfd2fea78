/* What the checker offers to the C code that it runs.
 *
 * That code is compiled with -fsanitize=thread, so each of its atomic
 * operations and plain accesses becomes a call. The checker answers those calls
 * in place of the sanitizer, with Relacy's model of C11 memory. An execution
 * fails on a data race, a use after free, a leak, a deadlock, a livelock or a
 * false MODEL_ASSERT(). A lost wake-up is a deadlock. */
#ifndef TEST_MODEL_CHECKER_H
#define TEST_MODEL_CHECKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MODEL_THREADS = 6 }; /* in one execution, the first included */

/* The checker calls it on thread 0 of each execution, with the function that is
 * called scenario_NAME. */
void model_run(void* scenario);

/* The systematic search branches only while this is on. */
void model_explore(bool on);

__attribute__((noreturn)) void model_fail(const char* why);
#define MODEL_ASSERT(condition) \
  ((condition) ? (void) 0 : model_fail("assertion: " #condition))

void model_spawn(void* (*body)(void* arg), void* arg);
int model_thread(void);

/* Sleeps until model_wake(key) or `deadline`; neither orders memory. Threads
 * switch only on entry to an atomic operation or to these calls, so no wake-up
 * can fall between an operation and the model_sleep() that follows it. */
void model_sleep(const void* key, uint64_t deadline);
void model_wake(const void* key);
/* Wakes one of those threads, which the search chooses. */
void model_wake_one(const void* key);
void model_yield(void);

/* Each reading moves the clock on a little. It leaps when all threads sleep. */
uint64_t model_now(void);

void* model_malloc(size_t size);
void* model_calloc(size_t count, size_t size);
void* model_realloc(void* block, size_t size);
void model_free(void* block);

#ifdef __cplusplus
}
#endif

#endif
