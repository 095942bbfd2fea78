/* The server's side of the gate. The linker's --wrap sends calls here. */
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "fileserver/mode.h"
#include "gate_events.h"

#define WRAP(name)                                       \
  __typeof__(name) real_##name __asm__("__real_" #name); \
  __typeof__(name) wrap_##name __asm__("__wrap_" #name)

WRAP(mode_start_job);
WRAP(mode_cancel_job);
WRAP(ZSTD_createCCtx);
WRAP(ZSTD_compressStream2);

static void report(char event) {
  if (write(STDIN_FILENO, &event, 1) != 1)
    abort();
}

int wrap_mode_start_job(uv_loop_t* loop, job_t* job) {
  int err = real_mode_start_job(loop, job);

  report(err == 0 ? JOB_ACCEPTED : JOB_REFUSED);
  return err;
}

void wrap_mode_cancel_job(job_t* job) {
  real_mode_cancel_job(job);
  report(JOB_ASKED_TO_CANCEL);
}

ZSTD_CCtx* wrap_ZSTD_createCCtx(void) {
  char permit;

  report(JOB_BEGAN);
  if (read(STDIN_FILENO, &permit, 1) < 0)
    abort();
  return real_ZSTD_createCCtx();
}

size_t wrap_ZSTD_compressStream2(ZSTD_CCtx* zstd,
                                 ZSTD_outBuffer* out,
                                 ZSTD_inBuffer* in,
                                 ZSTD_EndDirective directive) {
  report(JOB_COMPRESSED_A_SLICE);
  return real_ZSTD_compressStream2(zstd, out, in, directive);
}
