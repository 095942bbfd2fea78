#include "watch/alerts.h"

#include <inttypes.h>

#include "watch/sample.h"

enum { LONGEST_SUBJECT = 4096 }; /* as PATH_MAX on Linux */

/* With nobody to tell, no thread gets a signal and no file is read. */
static bool has_listener(const uvs__reporter_t* reporter) {
  return reporter->on_event != NULL;
}

static const uvs__reporter_t* reporter_of(const uvs__threads_t* threads) {
  return &threads->engine->config.reporter;
}

static const char* label_of(const uvs__sample_t* sample) {
  return sample->label != NULL ? sample->label : "a task with no label";
}

static const char* activity_of(const uvs__record_t* record) {
  return uvs__record_computing(record) ? "computing" : "blocked";
}

static uvs__location_t location_of(const uvs__sample_t* sample,
                                   bool still_there) {
  return (uvs__location_t){
      sample->thread_id, sample->function, sample->context, still_there};
}

/* The thread may have gone on to another task since the sample. */
static bool is_still_at(const uvs__thread_t* thread,
                        const uvs__sample_t* sample) {
  return uvs__runner_sequence(&thread->runner) == sample->sequence;
}

/* Its label, and what it works on if that is known. */
static void write_task(uvs__text_t* out,
                       uvs__thread_t* thread,
                       const uvs__sample_t* sample) {
  char subject[LONGEST_SUBJECT];

  uvs__subject_copy(&thread->subject, subject, sizeof(subject));
  uvs__text_add(out, label_of(sample));
  if (subject[0] != '\0' && is_still_at(thread, sample))
    uvs__text_printf(out, " on \"%s\"", subject);
}

void uvs__alert_slow(uvs__drafts_t* drafts,
                     uvs__thread_t* thread,
                     const uvs__record_t* record,
                     uint64_t now) {
  const uvs__sample_t* sample = &record->sample;
  uvs__draft_t draft = {
      .event = {.kind = UVS_EVENT_SLOW_TASK,
                .level = UVS_LEVEL_WARN,
                .thread = thread->index,
                .label = sample->label,
                .elapsed_us = (now - record->first_seen) / UVS__US}};

  if (!has_listener(reporter_of(thread->threads)))
    return;

  uvs__text_printf(&draft.text, "thread %d has been running ", thread->index);
  write_task(&draft.text, thread, sample);
  uvs__text_printf(&draft.text,
                   " for %" PRIu64 " ms and is %s (%u%% CPU)",
                   draft.event.elapsed_us / 1000,
                   activity_of(record),
                   record->cpu_percent);
  uvs__draft_set_location(&draft,
                          location_of(sample, is_still_at(thread, sample)));
  uvs__text_printf(
      &draft.text,
      "; %s, or raise task_timeout_ms",
      uvs__record_computing(record)
          ? "look for an endless loop, split the work with UVS_YIELD"
          : "look for a lock or I/O that has no timeout");
  uvs__draft_finish(&draft, drafts, reporter_of(thread->threads));
}

static void dump_thread(uvs__draft_t* draft,
                        uvs__thread_t* thread,
                        const uvs__record_t* record,
                        uint64_t now) {
  static const char* const states[] = {[UVS_THREAD_VACANT] = "vacant",
                                       [UVS_THREAD_IDLE] = "idle",
                                       [UVS_THREAD_DEAD] = "dead",
                                       [UVS_THREAD_DEGRADED] = "degraded"};
  const uvs__sample_t* sample = &record->sample;

  uvs__text_printf(&draft->text,
                   "%sthread %d: ",
                   thread->index > 0 ? ", " : "",
                   thread->index);
  if (sample->state != UVS_THREAD_RUNNING) {
    uvs__text_add(&draft->text, states[sample->state]);
    return;
  }

  uvs__text_printf(&draft->text, "%s in ", activity_of(record));
  write_task(&draft->text, thread, sample);
  uvs__text_printf(&draft->text,
                   " for %" PRIu64 " ms",
                   (now - record->first_seen) / UVS__MS);
  uvs__draft_add_location(draft,
                          location_of(sample, is_still_at(thread, sample)));
}

void uvs__alert_deadlock(uvs__drafts_t* drafts,
                         uvs__threads_t* threads,
                         const uvs__record_t* records,
                         int count,
                         uint64_t queue_depth,
                         uint64_t now) {
  uvs__draft_t draft = {.event = {.kind = UVS_EVENT_DEADLOCK_SUSPECTED,
                                  .level = UVS_LEVEL_ERROR,
                                  .thread = -1}};
  uint64_t stuck = UVS__NEVER;

  if (!has_listener(reporter_of(threads)))
    return;

  uvs__text_printf(&draft.text,
                   "suspected deadlock: no thread makes progress, and the "
                   "queue depth is %" PRIu64 " (",
                   queue_depth);
  for (int i = 0; i < count; i++) {
    dump_thread(&draft, threads->all[i], &records[i], now);
    if (uvs__record_slow(&records[i]))
      stuck = uvs__earlier(stuck, now - records[i].first_seen);
  }
  uvs__text_add(&draft.text,
                "); look for locks taken in different orders, or a task that "
                "waits for another task");
  draft.event.elapsed_us = stuck / UVS__US;
  uvs__draft_finish(&draft, drafts, reporter_of(threads));
}

void uvs__alert_host_stalled(uvs__drafts_t* drafts,
                             const uvs__reporter_t* reporter,
                             const uvs__binding_t* host,
                             uint64_t lag) {
  uvs__sample_t sample = uvs__sample_loop(host);
  uvs__draft_t draft = {.event = {.kind = UVS_EVENT_HOST_STALLED,
                                  .level = UVS_LEVEL_ERROR,
                                  .thread = -1,
                                  .label = sample.label,
                                  .elapsed_us = lag / UVS__US}};

  if (!has_listener(reporter))
    return;

  uvs__text_printf(
      &draft.text,
      "the host loop has not run for %" PRIu64
      " ms, so its `done` callbacks and the watchdog wait, and "
      "its thread is in %s",
      lag / UVS__MS,
      sample.state == UVS_THREAD_RUNNING ? label_of(&sample) : "no task");
  uvs__draft_set_location(&draft, location_of(&sample, true));
  uvs__text_add(&draft.text,
                "; look for a callback that blocks it, and move that work to "
                "the scheduler");
  uvs__draft_finish(&draft, drafts, reporter);
}

void uvs__alert_straggler(uvs__drafts_t* drafts,
                          uvs__thread_t* thread,
                          uint64_t since_abort,
                          bool abandoned) {
  uvs__sample_t sample = uvs__sample_last_call(thread);
  uvs__draft_t draft = {
      .event = {.kind = UVS_EVENT_STRAGGLER,
                .level = abandoned ? UVS_LEVEL_ERROR : UVS_LEVEL_WARN,
                .thread = thread->index,
                .label = sample.label,
                .elapsed_us = since_abort / UVS__US}};

  if (!has_listener(reporter_of(thread->threads)))
    return;

  uvs__text_printf(&draft.text, "thread %d is still running ", thread->index);
  write_task(&draft.text, thread, &sample);
  uvs__text_printf(&draft.text,
                   " %" PRIu64 " ms after the abort%s",
                   since_abort / UVS__MS,
                   abandoned ? ", and is abandoned" : "");
  uvs__draft_set_location(&draft,
                          location_of(&sample, is_still_at(thread, &sample)));
  uvs__text_add(
      &draft.text,
      abandoned ? "; keep its task and handles valid, and end the process soon"
                : "; have it check uvs_cancelled(), or set give_up_ms");
  uvs__draft_finish(&draft, drafts, reporter_of(thread->threads));
}

void uvs__alert_restarted(uvs__thread_t* thread, bool loop_lost) {
  uvs__sample_t last = uvs__sample_last_call(thread);
  uvs__draft_t draft = {.event = {.kind = UVS_EVENT_THREAD_RESTARTED,
                                  .level = UVS_LEVEL_ERROR,
                                  .thread = thread->index,
                                  .label = last.label}};

  if (!has_listener(reporter_of(thread->threads)))
    return;

  uvs__text_printf(
      &draft.text,
      "thread %d died in %s and was replaced, %s",
      thread->index,
      label_of(&last),
      loop_lost ? "but its loop and handles are lost" : "with its loop intact");
  uvs__draft_set_location(&draft, location_of(&last, false));
  uvs__text_add(&draft.text,
                "; look there for pthread_exit() or pthread_cancel()");
  uvs__draft_finish(&draft, NULL, reporter_of(thread->threads));
}
