#include "exec/handle.h"

#include "uvsched/executor.h"

static char own_handle_tag;

void uvs__handle_own(uv_handle_t* handle) {
  handle->data = &own_handle_tag;
  uv_unref(handle);
}

int uvs_owns_handle(const uv_handle_t* handle) {
  /* The type comes first: libuv leaves a user's `data` uninitialised. */
  return handle != NULL &&
         (handle->type == UV_ASYNC || handle->type == UV_TIMER) &&
         handle->data == &own_handle_tag;
}
