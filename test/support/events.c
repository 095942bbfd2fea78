#include "support/events.h"

#include <stdio.h>

#include "support/system.h"

static recorded_event_t events[32];

#define COPY(to, from) snprintf(to, sizeof(to), "%s", (from) ? (from) : "")

void record_event(const uvs_event_t* event, void* data) {
  recorded_event_t* to;

  (void) data;
  REQUIRE(event->kind >= 0 && event->kind < COUNT_OF(events));
  support_lock();
  to = &events[event->kind];
  to->count++;
  to->level = event->level;
  to->thread = event->thread;
  to->elapsed_us = event->elapsed_us;
  to->thread_id = event->thread_id;
  to->context = event->context;
  to->function = event->function;
  COPY(to->sched_name, event->sched_name);
  COPY(to->label, event->label);
  COPY(to->message, event->message);
  COPY(to->function_name, event->function_name);
  COPY(to->system_call, event->system_call);
  COPY(to->stack, event->stack);
  support_unlock();
}

recorded_event_t recorded(int kind) {
  recorded_event_t event;

  support_lock();
  event = events[kind];
  support_unlock();
  return event;
}
