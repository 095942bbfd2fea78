#include "support/events.h"

#include <pthread.h>
#include <stdio.h>

#include "support/test.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static recorded_event_t events[32];

void record_event(const uvs_event_t* event, void* data) {
  recorded_event_t* to;

  (void) data;
  REQUIRE(event->kind >= 0 && event->kind < COUNT_OF(events));
  pthread_mutex_lock(&mutex);
  to = &events[event->kind];
  to->count++;
  to->level = event->level;
  to->thread = event->thread;
  to->elapsed_us = event->elapsed_us;
  snprintf(to->sched_name, sizeof(to->sched_name), "%s", event->sched_name);
  snprintf(
      to->label, sizeof(to->label), "%s", event->label ? event->label : "");
  snprintf(to->message, sizeof(to->message), "%s", event->message);
  pthread_mutex_unlock(&mutex);
}

recorded_event_t recorded(int kind) {
  recorded_event_t event;

  pthread_mutex_lock(&mutex);
  event = events[kind];
  pthread_mutex_unlock(&mutex);
  return event;
}
