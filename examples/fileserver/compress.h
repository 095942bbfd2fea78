/* The heavy work. */
#ifndef FILESERVER_COMPRESS_H
#define FILESERVER_COMPRESS_H

#include <uvsched.h>

/* Compress `input` into one zstd frame; the caller frees `output->base`. Given
 * the `task` that runs it, it ends early with UV_ECANCELED when asked to. */
int compress_zstd(uv_buf_t input, uv_buf_t* output, const uvs_task_t* task);

#endif
