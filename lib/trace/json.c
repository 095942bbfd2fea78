/* A timeline as text, in Chromium's Trace Event Format. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/utf8.h"
#include "os/system.h"
#include "trace/timeline.h"
#include "uvsched/task.h"
#include "uvsched/trace.h"

typedef struct {
  uvs__text_t text;
  uint64_t started_at;
  int pid;
} json_t;

static const struct {
  const char* category;
  const char* prefix; /* of the name, which goes on with a job's label */
} span_names[] = {
    [UVS__TRACE_POST] = {"post", ""},
    [UVS__TRACE_WORK] = {"work", ""},
    [UVS__TRACE_DONE] = {"done", "done: "},
    [UVS__TRACE_JOBS] = {"loop", "(loop: tasks)"},
    [UVS__TRACE_LOOP] = {"loop", "(loop)"},
    [UVS__TRACE_POLL] = {"loop", "(loop: poll)"},
    [UVS__TRACE_SUBMIT] = {"submit", "submit: "},
    [UVS__TRACE_SCHEDULE] = {"schedule", "schedule: "},
    [UVS__TRACE_DROP] = {"drop", "dropped: "},
    [UVS__TRACE_REFUSE] = {"refuse", "refused: "},
};

/* For the inside of a string. JSON has no way to spell a malformed byte. */
static void add_json_text(json_t* json, const char* string) {
  const unsigned char* text = (const unsigned char*) string;

  while (*text != '\0') {
    size_t size = uvs__utf8_size(text);

    if (size == 0)
      uvs__text_add(&json->text, "\\ufffd");
    else if (*text < ' ' || *text == '"' || *text == '\\')
      uvs__text_printf(&json->text, "\\u%04x", *text);
    else
      uvs__text_write(&json->text, text, size);
    text += size != 0 ? size : 1;
  }
}

/* In microseconds. With %f, a locale could put a comma in it. */
static void add_json_time(json_t* json, const char* key, uint64_t ns) {
  uvs__text_printf(&json->text,
                   ",\"%s\":%" PRIu64 ".%03" PRIu64,
                   key,
                   ns / UVS__US,
                   ns % UVS__US);
}

static void open_json_event(json_t* json,
                            char phase,
                            const uvs__track_t* track) {
  uvs__text_printf(&json->text,
                   ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRIu64,
                   phase,
                   json->pid,
                   track->id);
}

static void add_json_name(json_t* json,
                          const char* category,
                          const char* prefix,
                          const uvs__trace_event_t* event) {
  uvs__text_printf(
      &json->text, ",\"cat\":\"%s\",\"name\":\"%s", category, prefix);
  if (event->job != 0)
    add_json_text(json, event->label[0] != '\0' ? event->label : "task");
  uvs__text_add(&json->text, "\"");
}

static void add_json_status(json_t* json, int status) {
  char name[64]; /* uv_err_name() leaks for a code that it does not know */

  if (status == UVS_YIELD)
    uvs__text_add(&json->text, ",\"status\":\"yield\"");
  else if (status < 0)
    uvs__text_printf(&json->text,
                     ",\"status\":\"%s\"",
                     uv_err_name_r(status, name, sizeof(name)));
  else if (status > 0)
    uvs__text_printf(&json->text, ",\"status\":\"%d\"", status);
}

/* A context is a string, as a reader's numbers may hold only 53 bits. */
static void add_json_args(json_t* json, const uvs__span_t* span) {
  const uvs__trace_event_t* event = span->event;

  uvs__text_printf(&json->text,
                   ",\"args\":{\"finished\":%s",
                   span->last != NULL ? "true" : "false");
  if (event->context != 0)
    uvs__text_printf(
        &json->text, ",\"context\":\"%" PRIu64 "\"", event->context);
  if (span->waited_since != UVS__NEVER)
    add_json_time(json, "waited_us", span->begin - span->waited_since);
  add_json_status(json,
                  event->kind == UVS__TRACE_WORK && span->last != NULL
                      ? span->last->status
                      : event->status);
  uvs__text_add(&json->text, "}");
}

static void add_json_span(json_t* json, const uvs__span_t* span) {
  unsigned kind = span->event->kind;

  open_json_event(json, 'X', span->track);
  add_json_name(
      json, span_names[kind].category, span_names[kind].prefix, span->event);
  add_json_time(json, "ts", span->begin - json->started_at);
  add_json_time(json, "dur", span->end - span->begin);
  if (span->flow != 0)
    uvs__text_printf(&json->text,
                     ",\"bind_id\":\"%#" PRIx64 "\"%s%s",
                     span->flow,
                     span->source != NULL ? ",\"flow_in\":true" : "",
                     span->has_successor ? ",\"flow_out\":true" : "");
  add_json_args(json, span);
  uvs__text_add(&json->text, "}");
}

/* Waits overlap, so they are asynchronous events, which belong to no thread. */
static void add_json_wait(json_t* json, const uvs__span_t* span, size_t id) {
  const char* prefix =
      span->event->kind == UVS__TRACE_DONE ? "done waits: " : "waits: ";

  for (int end = 0; end < 2; end++) {
    open_json_event(json, end ? 'e' : 'b', span->track);
    add_json_name(json, "wait", prefix, span->event);
    add_json_time(json,
                  "ts",
                  (end ? span->begin : span->waited_since) - json->started_at);
    uvs__text_printf(&json->text, ",\"id2\":{\"local\":\"%#zx\"}}", id);
  }
}

static void add_json_track(json_t* json, const uvs__track_t* track) {
  open_json_event(json, 'M', track);
  uvs__text_add(&json->text, ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
  add_json_text(json, track->name);
  uvs__text_printf(
      &json->text, "\",\"events_lost\":%" PRIu64 "}}", track->lost);
}

static char* write_json(const uvs__trace_copy_t* copy,
                        const uvs__timeline_t* timeline) {
  json_t json = {.started_at = copy->started_at, .pid = (int) uv_os_getpid()};

  uvs__text_printf(&json.text,
                   "{\"otherData\":{\"start_hrtime\":\"%" PRIu64
                   "\"},\"traceEvents\":[\n"
                   "{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\","
                   "\"args\":{\"name\":\"uvsched\"}}",
                   json.started_at,
                   json.pid);
  for (size_t i = 0; i < copy->count; i++)
    add_json_track(&json, &copy->tracks[i]);
  for (size_t i = 0; i < timeline->count; i++) {
    add_json_span(&json, &timeline->spans[i]);
    if (timeline->spans[i].waited_since != UVS__NEVER)
      add_json_wait(&json, &timeline->spans[i], i + 1);
  }
  uvs__text_add(&json.text, "\n]}\n");
  return uvs__text_finish(&json.text);
}

int uvs_trace_json(uv_buf_t* text) {
  uvs__timeline_t timeline = {0};
  uvs__trace_copy_t copy;

  if (text == NULL)
    return UV_EINVAL;

  *text = (uv_buf_t){0};
  if (uvs__trace_copy(&copy) == 0 && uvs__timeline_make(&timeline, &copy) == 0)
    text->base = write_json(&copy, &timeline);
  uvs__free(timeline.spans);
  uvs__trace_copy_free(&copy);
  if (text->base == NULL)
    return UV_ENOMEM;

  text->len = (UVS__BUF_LENGTH) strlen(text->base);
  return 0;
}
