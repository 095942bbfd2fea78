/* What the code needs from the compiler and the processor beyond C11. */
#ifndef UVS_OS_COMPILER_H
#define UVS_OS_COMPILER_H

#include <stdint.h>

#define UVS__CACHE_LINE 64

#define UVS__PRINTF(string, first) \
  __attribute__((format(printf, string, first)))

/* For a function that only assertions call. */
#define UVS__MAYBE_UNUSED __attribute__((unused))

/* For a function whose callers pass constants that make most of it vanish. */
#define UVS__ALWAYS_INLINE inline __attribute__((always_inline))

#define UVS__UNLIKELY(condition) __builtin_expect((condition), 0)

/* This model spares each access a call. glibc keeps room for it in a library
 * that is loaded late, too. */
#ifdef __GLIBC__
#define UVS__THREAD_LOCAL \
  _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define UVS__THREAD_LOCAL _Thread_local
#endif

/* `bits` must not be 0, here and below. */
static inline unsigned uvs__highest_bit(uint64_t bits) {
  return 63U - (unsigned) __builtin_clzll(bits);
}

static inline unsigned uvs__lowest_bit(uint64_t bits) {
  return (unsigned) __builtin_ctzll(bits);
}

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
