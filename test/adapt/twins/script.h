/* A program written for libuv alone. It runs the scenario that its argument
 * names, in the current directory, and prints all that it can observe. The test
 * in twins.c compares that between libuv's pool and each way to leave it. */
#ifndef TEST_ADAPT_TWINS_SCRIPT_H
#define TEST_ADAPT_TWINS_SCRIPT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "support/capabilities.h"

#define MUST(condition) \
  ((condition) ? (void) 0 : script_fail(__FILE__, __LINE__, #condition))

extern uv_loop_t* main_loop;

_Noreturn void script_fail(const char* file, int line, const char* what);
/* "ok" or the name of an error. */
const char* outcome(ssize_t status);
/* Runs the loop until nothing keeps it alive. */
void drain(void);

/* A copy of `bytes` that is destroyed by the next drain() or expire_lent(), so
 * that a call which has not copied its argument reads rubbish. */
void* lend(const void* bytes, size_t size);
const char* lend_text(const char* text);
void expire_lent(void);

/* The script replaces libuv's allocator. This is how many blocks are in use. */
long allocated_blocks(void);
/* This thread's next allocation fails. */
void fail_next_allocation(void);

/* Prints the request, cleans it up, and counts it in `fs_callbacks`. */
void print_fs(uv_fs_t* done);
extern int fs_callbacks;

/* Where the script cannot replace the resolver, it cannot block a lookup. A way
 * with a separate pool for lookups then sets this, to hold it at the gate. */
extern void (*block_separate_lookups)(uv_sem_t* gate);

void scenario_files(void);
void scenario_directories(void);
void scenario_failures(void);
void scenario_bad_arguments(void);
void scenario_lookups(void);
void scenario_work(void);
void scenario_cancel(void);
void scenario_loops(void);

/* Submits each file call once, with arguments that name nothing, and calls
 * `submitted` after each. */
void submit_every_fs_call(void (*submitted)(uv_fs_t* req, int status));

#endif
