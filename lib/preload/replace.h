/* Writing a file so that a reader sees the old text or the new, never a part.
 */
#ifndef UVS_PRELOAD_REPLACE_H
#define UVS_PRELOAD_REPLACE_H

#include <uv.h>

/* Returns 0 or an errno. */
int uvs__replace_file(const char* path, const uv_buf_t* text);

#endif
