#include "watch/leaks.h"

#include <inttypes.h>

#include "os/thread_id.h"
#include "watch/draft.h"

/* Enough to find them with a debugger, though a server may leak thousands. */
enum { ADDRESSES_PER_TYPE = 8 };

typedef struct {
  size_t count;
  const uv_handle_t* first[ADDRESSES_PER_TYPE];
} leaks_of_type_t;

typedef struct {
  size_t count;
  leaks_of_type_t types[UV_HANDLE_TYPE_MAX];
} leaks_t;

static void count_leak(uv_handle_t* handle, void* arg) {
  leaks_t* leaks = arg;
  leaks_of_type_t* type = &leaks->types[uv_handle_get_type(handle)];

  if (uv_is_closing(handle))
    return;

  if (type->count < ADDRESSES_PER_TYPE)
    type->first[type->count] = handle;
  type->count++;
  leaks->count++;
}

static void write_leaks(uvs__text_t* out, const leaks_t* leaks) {
  const char* separator = "";

  for (int i = 0; i < UV_HANDLE_TYPE_MAX; i++) {
    const leaks_of_type_t* type = &leaks->types[i];

    if (type->count == 0)
      continue;

    uvs__text_printf(out,
                     "%s%zu %s at",
                     separator,
                     type->count,
                     uv_handle_type_name((uv_handle_type) i));
    for (size_t j = 0; j < type->count && j < ADDRESSES_PER_TYPE; j++)
      uvs__text_printf(out, " 0x%" PRIxPTR, (uintptr_t) type->first[j]);
    if (type->count > ADDRESSES_PER_TYPE)
      uvs__text_add(out, " ...");
    separator = ", ";
  }
}

void uvs__report_leaks(const uvs__reporter_t* reporter,
                       int thread,
                       uv_loop_t* loop) {
  uvs__draft_t draft = {.event = {.kind = UVS_EVENT_LEAKED_HANDLE,
                                  .level = UVS_LEVEL_WARN,
                                  .thread = thread,
                                  .thread_id = uvs__thread_id()}};
  leaks_t leaks = {0};

  uv_walk(loop, count_leak, &leaks);
  if (leaks.count == 0)
    return;

  uvs__text_printf(&draft.text,
                   "thread %d is ending with %zu handle%s open (",
                   thread,
                   leaks.count,
                   leaks.count > 1 ? "s" : "");
  write_leaks(&draft.text, &leaks);
  uvs__text_add(&draft.text,
                "), and closes each with no callback; close them in "
                "on_shutdown or on_abort");
  uvs__draft_finish(&draft, NULL, reporter);
}
