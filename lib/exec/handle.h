/* The library's own handles. */
#ifndef UVS_EXEC_HANDLE_H
#define UVS_EXEC_HANDLE_H

#include <uv.h>

/* Marks it for uvs_owns_handle(), which takes up its `data`, and unrefs it. */
void uvs__handle_own(uv_handle_t* handle);

#endif
