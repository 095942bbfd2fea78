/* UVS_DRAIN. A flow is a chain of tasks, `done`s and continuations, each of
 * which starts the next. The scheduler's own threads always finish theirs. With
 * this flag, so do the steps that run elsewhere: on the host, on other loops or
 * on another scheduler.
 *
 * Each such step has a flow reference until its callback has returned. That
 * keeps the threads from ending, as a work reference does, but only until an
 * abort. During the callback, `uvs__self.flow` lets the thread submit. */
#ifndef UVS_ENGINE_FLOW_H
#define UVS_ENGINE_FLOW_H

#include "engine/engine.h"

/* `engine` may be NULL. */
static inline bool uvs__engine_drains(const uvs__engine_t* engine) {
  return engine != NULL && (engine->config.options.flags & UVS_DRAIN);
}

/* The rest are for an engine that drains. */

/* It counts only if the engine goes on to accept something from the caller. */
void uvs__flow_ref(uvs__engine_t* engine);
/* Both steps. False, with no reference, if it is too late. */
bool uvs__flow_try_ref(uvs__engine_t* engine);
void uvs__flow_unref(uvs__engine_t* engine);

void uvs__flow_call_done(uvs__engine_t* engine,
                         uvs_done_cb done,
                         uvs_task_t* task,
                         int status);

/* Before the callback of a step, with any engine. Returns what to give
 * uvs__self_set_flow() afterwards. */
static inline uvs__engine_t* uvs__flow_enter(uvs__engine_t* engine) {
  return uvs__engine_drains(engine) ? uvs__self_set_flow(engine)
                                    : uvs__self.flow;
}

#endif
