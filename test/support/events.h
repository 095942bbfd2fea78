/* An on_event callback that remembers. Any thread. */
#ifndef TEST_SUPPORT_EVENTS_H
#define TEST_SUPPORT_EVENTS_H

#include <uvsched.h>

typedef struct {
  int count; /* of this kind; the rest describes the latest */
  int level;
  int thread;
  uint64_t elapsed_us;
  char sched_name[64];
  char label[64]; /* "" for NULL */
  char message[4096];
  uint64_t thread_id;
  uint64_t context;
  uint64_t function;
  char function_name[128]; /* "" for NULL, like the next two */
  char system_call[32];
  char stack[2048];
} recorded_event_t;

void record_event(const uvs_event_t* event, void* data);
recorded_event_t recorded(int kind);

#endif
