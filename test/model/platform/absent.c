/* What the library links to and no scenario may reach. The real prototypes are
 * left out, as these never return. */

#define ABSENT(name)                      \
  void name(void);                        \
  void name(void) {                       \
    model_fail(#name " is not modelled"); \
  }

ABSENT(uv_default_loop)
ABSENT(uv_queue_work)
ABSENT(uvs__stack_answered)
ABSENT(uvs__stack_collect)
ABSENT(uvs__thread_detach)
ABSENT(uvs__thread_exit)
ABSENT(uvs__thread_set_nice)
ABSENT(uvs__trace_record_job)
ABSENT(uvs__trace_record_mark)
ABSENT(uvs__trace_record_poll)
ABSENT(uvs__trace_record_return)
ABSENT(uvs__trace_record_run)
ABSENT(uvs__trace_record_schedule)
ABSENT(uvs__uv_default_loop)
