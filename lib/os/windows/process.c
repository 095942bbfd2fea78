#include "os/process.h"

#include <uv.h>

/* There is no fork(), so it stays 0. */
uint32_t uvs__process_generation;

static SRWLOCK process_mutex = SRWLOCK_INIT;

void uvs__process_lock(void) {
  AcquireSRWLockExclusive(&process_mutex);
}

void uvs__process_unlock(void) {
  ReleaseSRWLockExclusive(&process_mutex);
}

unsigned uvs__machine_cpus(void) {
  DWORD cpus = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);

  return cpus > 0 ? cpus : 1;
}
