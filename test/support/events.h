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
  char message[2048];
} recorded_event_t;

void record_event(const uvs_event_t* event, void* data);
recorded_event_t recorded(int kind);

#endif
