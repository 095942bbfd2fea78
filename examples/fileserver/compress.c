#include "compress.h"

#include <stdlib.h>
#include <zstd.h>

enum {
  LEVEL = 6,
  SLICE = 256 * 1024 /* a few milliseconds between looks at uvs_cancelled() */
};

static int compress_slices(ZSTD_CCtx* zstd,
                           uv_buf_t input,
                           ZSTD_outBuffer* out,
                           const uvs_task_t* task) {
  ZSTD_inBuffer in = {input.base, 0, 0};
  size_t unflushed;
  int last;

  ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
  ZSTD_CCtx_setPledgedSrcSize(zstd, input.len);
  do {
    if (task != NULL && uvs_cancelled(task))
      return UV_ECANCELED;
    last = input.len - in.pos <= SLICE;
    in.size = last ? input.len : in.pos + SLICE;
    unflushed = ZSTD_compressStream2(
        zstd, out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(unflushed))
      return UV_EIO;
  } while (!last || unflushed > 0);
  return 0;
}

int compress_zstd(uv_buf_t input, uv_buf_t* output, const uvs_task_t* task) {
  size_t bound = ZSTD_compressBound(input.len);
  ZSTD_outBuffer out = {malloc(bound), bound, 0};
  ZSTD_CCtx* zstd = ZSTD_createCCtx();
  int err = UV_ENOMEM;

  if (out.dst != NULL && zstd != NULL)
    err = compress_slices(zstd, input, &out, task);
  ZSTD_freeCCtx(zstd);
  output->base = out.dst;
  output->len = out.pos;
  return err;
}
