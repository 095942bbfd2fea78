#include "trace/timeline.h"

#include <stdlib.h>

#include "base/alloc.h"

/* When the thread's next event shows that the span had begun. */
static uint64_t begun_by(const uvs__span_t* span) {
  const uvs__track_t* track = span->track;

  return span->event + 1 < track->events + track->count ? span->event[1].time
                                                        : track->until;
}

static void end_span(uvs__span_t* span, const uvs__trace_event_t* event) {
  span->last = event;
  span->end = event->time;
  /* The sleep is left out, so that a timeline shows only what is busy. */
  if (span->event->kind == UVS__TRACE_POLL && event->idle > span->event->idle)
    span->begin = uvs__earlier(span->begin + event->idle - span->event->idle,
                               begun_by(span) - 1);
}

/* An END whose beginning has been overwritten is left out. */
static void add_spans(uvs__timeline_t* timeline, const uvs__track_t* track) {
  uvs__span_t* open = NULL;

  for (size_t i = 0; i < track->count; i++) {
    const uvs__trace_event_t* event = &track->events[i];
    uvs__span_t* span = &timeline->spans[timeline->count];

    if (event->kind != UVS__TRACE_END) {
      *span = (uvs__span_t){.track = track,
                            .event = event,
                            .parent = open,
                            .begin = event->time,
                            .end = track->until,
                            .waited_since = UVS__NEVER};
      timeline->count++;
      if (event->kind < UVS__TRACE_END)
        open = span;
      else
        end_span(span, event);
    } else if (open != NULL) {
      end_span(open, event);
      open = open->parent;
    }
  }
}

/* Which of the job's callbacks is to run after this span, if any. */
static unsigned handed_to(const uvs__span_t* span) {
  return span->last != NULL ? span->last->next : UVS__TRACE_NOTHING;
}

/* Work goes by its end, which is exact, and comes before anything else can
 * happen to its job. */
static uint64_t order_of(const uvs__span_t* span) {
  return span->event->kind == UVS__TRACE_WORK ? span->end : span->event->time;
}

static int compare_by_job(const void* left, const void* right) {
  const uvs__span_t* a = *(uvs__span_t* const*) left;
  const uvs__span_t* b = *(uvs__span_t* const*) right;

  if (a->event->job != b->event->job)
    return a->event->job < b->event->job ? -1 : 1;
  if (order_of(a) != order_of(b))
    return order_of(a) < order_of(b) ? -1 : 1;
  /* A coarse clock can give a submission the time of its run. */
  return (handed_to(a) == UVS__TRACE_NOTHING) -
         (handed_to(b) == UVS__TRACE_NOTHING);
}

static bool can_follow(const uvs__span_t* span, const uvs__span_t* source) {
  unsigned kind = span->event->kind;

  /* Its `done` is all that can follow work that has finished. */
  if (source->event->kind == UVS__TRACE_WORK &&
      handed_to(source) == UVS__TRACE_DONE && kind != UVS__TRACE_DONE)
    return false;

  /* With some events overwritten, the address may be another task's. */
  return !source->has_successor && source->end <= begun_by(span) &&
         source->event->context == span->event->context &&
         (kind == handed_to(source) ||
          (kind == UVS__TRACE_DROP && source->event->kind != UVS__TRACE_DROP));
}

static void link_spans(uvs__span_t* span,
                       uvs__span_t* source,
                       uint64_t* flows) {
  uint64_t ready = source->end;

  if (source->flow == 0)
    source->flow = ++*flows;
  source->has_successor = true;
  span->source = source;
  span->flow = source->flow;

  /* The start of work and of a `done` was only known from below. */
  if (span->begin <= source->end && source->end + 1 < begun_by(span) &&
      span->event->kind != UVS__TRACE_DROP)
    span->begin = source->end + 1;

  /* A timer waits from when it is due. */
  if (source->event->kind == UVS__TRACE_SCHEDULE && source->event->due > ready)
    ready = source->event->due;
  if (ready < span->begin - 1)
    span->waited_since = ready;
}

/* A `done` may have been sorted before its source, by the time since which its
 * thread had been looking for a job. */
static uvs__span_t* find_later_source(uvs__span_t* const* spans, size_t count) {
  for (size_t i = 1;
       i < count && spans[i]->event->job == spans[0]->event->job &&
       order_of(spans[i]) <= begun_by(spans[0]);
       i++) {
    if (can_follow(spans[0], spans[i]))
      return spans[i];
  }
  return NULL;
}

/* A job is in one place at a time, so a run comes from the last span of its job
 * that handed it on. This links either the `done`s or all the rest. */
static void link_jobs(uvs__span_t* const* spans,
                      size_t count,
                      bool dones,
                      uint64_t* flows) {
  uvs__span_t* latest = NULL;

  for (size_t i = 0; i < count; i++) {
    uvs__span_t* span = spans[i];
    bool is_done = span->event->kind == UVS__TRACE_DONE;
    uvs__span_t* source = NULL;

    if (latest != NULL && latest->event->job == span->event->job &&
        can_follow(span, latest))
      source = latest;
    else if (is_done && dones)
      source = find_later_source(spans + i, count - i);

    if (source != NULL && is_done == dones)
      link_spans(span, source, flows);
    if (handed_to(span) != UVS__TRACE_NOTHING)
      latest = span;
    else if (source != NULL)
      latest = NULL;
  }
}

int uvs__timeline_make(uvs__timeline_t* timeline,
                       const uvs__trace_copy_t* copy) {
  uvs__span_t** by_job;
  size_t events = 1;
  size_t count = 0;
  uint64_t flows = 0;

  for (size_t i = 0; i < copy->count; i++)
    events += copy->tracks[i].count;

  *timeline = (uvs__timeline_t){uvs__calloc(events, sizeof(uvs__span_t)), 0};
  by_job = uvs__calloc(events, sizeof(uvs__span_t*));
  if (timeline->spans == NULL || by_job == NULL) {
    uvs__free(by_job);
    return UV_ENOMEM;
  }

  for (size_t i = 0; i < copy->count; i++)
    add_spans(timeline, &copy->tracks[i]);
  for (size_t i = 0; i < timeline->count; i++) {
    if (timeline->spans[i].event->job != 0)
      by_job[count++] = &timeline->spans[i];
  }

  qsort(by_job, count, sizeof(uvs__span_t*), compare_by_job);
  /* The `done`s last, so that each joins a flow that is complete. */
  link_jobs(by_job, count, false, &flows);
  link_jobs(by_job, count, true, &flows);
  uvs__free(by_job);
  return 0;
}
