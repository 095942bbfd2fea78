#include "watch/draft.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "os/thread_id.h"

/* A thread that can answer does so as soon as it gets a CPU. */
#define STACK_PATIENCE_NS (250 * UVS__MS)

typedef struct {
  size_t at;
  uintptr_t function;
  uvs__stack_request_t* request;
} stack_gap_t;

static size_t count_gaps(const uvs__draft_t* draft) {
  return draft->gaps.length / sizeof(stack_gap_t);
}

static stack_gap_t gap_of(const uvs__draft_t* draft, size_t index) {
  stack_gap_t gap;

  memcpy(&gap, draft->gaps.base + index * sizeof(gap), sizeof(gap));
  return gap;
}

static void ask_for_stack(uvs__draft_t* draft, uvs__location_t location) {
  stack_gap_t gap = {draft->text.length,
                     location.function,
                     uvs__stack_request(location.thread_id)};
  uvs__stack_t unused;

  if (gap.request == NULL)
    return;

  uvs__text_write(&draft->gaps, &gap, sizeof(gap));
  if (draft->gaps.failed)
    uvs__stack_collect(gap.request, &unused);
}

void uvs__draft_add_location(uvs__draft_t* draft, uvs__location_t location) {
  uvs__text_t* text = &draft->text;

  uvs__text_printf(text, " [tid %" PRIu64, location.thread_id);
  if (location.function != 0)
    uvs__text_printf(text,
                     ", function %s",
                     uvs_function_name(location.function,
                                       draft->function_name,
                                       sizeof(draft->function_name)));
  if (location.context != 0)
    uvs__text_printf(text, ", context %" PRIu64, location.context);

  /* The system call first, as the request for a stack interrupts it. */
  if (location.still_there) {
    uvs__thread_system_call(
        location.thread_id, draft->system_call, sizeof(draft->system_call));
    if (draft->system_call[0] != '\0')
      uvs__text_printf(text, ", system call %s", draft->system_call);
    ask_for_stack(draft, location);
  }
  uvs__text_add(text, "]");
}

void uvs__draft_set_location(uvs__draft_t* draft, uvs__location_t location) {
  draft->event.thread_id = location.thread_id;
  draft->event.function = location.function;
  draft->event.context = location.context;
  uvs__draft_add_location(draft, location);
}

/* For uvs__free(). NULL if the thread has not answered, or memory is short. */
static char* collect_stack(stack_gap_t gap) {
  uvs__text_t text = {0};
  uvs__stack_t stack;

  uvs__stack_collect(gap.request, &stack);
  if (stack.depth == 0)
    return NULL;

  uvs__write_stack(&text, &stack, gap.function);
  return uvs__text_finish(&text);
}

/* Both results are for uvs__free(). */
static char* fill_gaps(uvs__draft_t* draft, char** last_stack) {
  char* text = uvs__text_finish(&draft->text);
  uvs__text_t out = {.failed = text == NULL};
  size_t copied = 0;

  if (count_gaps(draft) == 0)
    return text;

  for (size_t i = 0; i < count_gaps(draft); i++) {
    stack_gap_t gap = gap_of(draft, i);

    uvs__free(*last_stack);
    *last_stack = collect_stack(gap);
    if (text != NULL)
      uvs__text_write(&out, text + copied, gap.at - copied);
    copied = gap.at;
    uvs__text_printf(
        &out, ", stack %s", *last_stack != NULL ? *last_stack : "not answered");
  }

  if (text != NULL)
    uvs__text_add(&out, text + copied);
  uvs__free(text);
  return uvs__text_finish(&out);
}

static void raise_draft(uvs__draft_t* draft, const uvs__reporter_t* reporter) {
  uvs_event_t event = draft->event;
  char* stack = NULL;
  char* message = fill_gaps(draft, &stack);

  if (event.thread_id != 0) {
    event.function_name = event.function != 0 ? draft->function_name : NULL;
    event.system_call = *draft->system_call != '\0' ? draft->system_call : NULL;
    event.stack = stack;
  }

  if (message != NULL)
    uvs__report(reporter, event, "%s", message);
  else
    uvs__report(reporter,
                event,
                "event %d, of thread %d in %s; there is no memory to say more",
                event.kind,
                event.thread,
                event.label != NULL ? event.label : "no labelled task");
  uvs__free(message);
  uvs__free(stack);
  uvs__free(draft->gaps.base);
}

void uvs__draft_finish(uvs__draft_t* draft,
                       uvs__drafts_t* drafts,
                       const uvs__reporter_t* reporter) {
  uvs__draft_t* kept =
      count_gaps(draft) > 0 ? uvs__malloc(sizeof(*kept)) : NULL;

  if (kept == NULL) {
    raise_draft(draft, reporter);
    return;
  }

  *kept = *draft;
  kept->deadline = uvs__now() + STACK_PATIENCE_NS;
  uvs__lock(&drafts->lock, UVS__LOCK_LEAF);
  uvs__list_append(&drafts->waiting, &kept->link);
  uvs__unlock(&drafts->lock);
}

static bool draft_is_ready(const uvs__draft_t* draft) {
  for (size_t i = 0; i < count_gaps(draft); i++) {
    if (!uvs__stack_answered(gap_of(draft, i).request))
      return draft->deadline <= uvs__now();
  }
  return true;
}

/* Under the lock. */
static uvs__draft_t* take_ready_draft(uvs__drafts_t* drafts, bool any) {
  UVS__LIST_FOREACH (link, &drafts->waiting) {
    uvs__draft_t* draft = UVS__CONTAINER_OF(link, uvs__draft_t, link);

    if (any || draft_is_ready(draft)) {
      uvs__list_remove(&drafts->waiting, link);
      return draft;
    }
  }
  return NULL;
}

bool uvs__drafts_flush(uvs__drafts_t* drafts,
                       const uvs__reporter_t* reporter,
                       bool all) {
  for (;;) {
    uvs__draft_t* draft;
    bool some_wait;

    uvs__lock(&drafts->lock, UVS__LOCK_LEAF);
    draft = take_ready_draft(drafts, all);
    some_wait = !uvs__list_empty(&drafts->waiting);
    uvs__unlock(&drafts->lock);
    if (draft == NULL)
      return some_wait;

    raise_draft(draft, reporter);
    uvs__free(draft);
  }
}
