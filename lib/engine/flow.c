#include "engine/flow.h"

void uvs__flow_ref(uvs__engine_t* engine) {
  uvs__engine_count(engine, UVS__WORK_REFS, UVS__FLOW_REF);
}

bool uvs__flow_try_ref(uvs__engine_t* engine) {
  if (uvs__engine_inherited(engine))
    return false;

  uvs__flow_ref(engine);
  if (uvs__engine_accepts(engine))
    return true;

  uvs__flow_unref(engine);
  return false;
}

void uvs__flow_unref(uvs__engine_t* engine) {
  uvs__retain(&engine->refs);
  uvs__engine_count_end(engine, UVS__WORK_REFS, -UVS__FLOW_REF);
  uvs__release(&engine->refs);
}

void uvs__flow_call_done(uvs__engine_t* engine,
                         uvs_done_cb done,
                         uvs_task_t* task,
                         int status) {
  uvs__engine_t* outer = uvs__self_set_flow(engine);

  done(task, status);
  uvs__self_set_flow(outer);
}
