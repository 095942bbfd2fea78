/* What the code needs to know of the processor. */
#ifndef UVS_OS_CPU_H
#define UVS_OS_CPU_H

#define UVS__CACHE_LINE 64

/* Starts to fetch a line that is about to be written. Any address will do. */
static inline void uvs__prefetch(const void* address) {
#if defined(__x86_64__)
  /* The builtin asks only for a read, unless the build names a CPU. */
  __asm__("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

/* One step of a busy wait. */
static inline void uvs__cpu_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

#endif
