/* What the code needs to know of the processor. */
#ifndef UVS_OS_CPU_H
#define UVS_OS_CPU_H

#define UVS__CACHE_LINE 64

/* One step of a busy wait. */
static inline void uvs__cpu_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

#endif
