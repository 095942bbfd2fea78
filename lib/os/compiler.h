/* What the code needs from the compiler and the processor beyond C11, once for
 * MSVC and once for GCC and clang. No other file may use an extension. */
#ifndef UVS_OS_COMPILER_H
#define UVS_OS_COMPILER_H

#include <stdint.h>
#include <stdio.h>

#define UVS__CACHE_LINE 64

/* UVS__PRINTF         has a function's format checked.
 * UVS__MAYBE_UNUSED   is for a function that only assertions call.
 * UVS__ALWAYS_INLINE  is for a function whose callers pass constants that make
 *                     most of it vanish.
 * uvs__highest_bit()  and uvs__lowest_bit() must not be given 0.
 * uvs__prefetch()     starts to fetch a line that is about to be written. Any
 *                     address will do.
 * uvs__cpu_relax()    is one step of a busy wait. */

#ifdef _MSC_VER

#include <intrin.h>

#define UVS__PRINTF(string, first)
#define UVS__MAYBE_UNUSED
#define UVS__ALWAYS_INLINE __forceinline
#define UVS__UNLIKELY(condition) (condition)
#define UVS__THREAD_LOCAL __declspec(thread)

static inline unsigned uvs__highest_bit(uint64_t bits) {
  unsigned long index;

  _BitScanReverse64(&index, bits);
  return index;
}

static inline unsigned uvs__lowest_bit(uint64_t bits) {
  unsigned long index;

  _BitScanForward64(&index, bits);
  return index;
}

static inline void uvs__prefetch(const void* address) {
#ifdef _M_ARM64
  __prefetch(address);
#else
  _m_prefetchw(address);
#endif
}

static inline void uvs__cpu_relax(void) {
#ifdef _M_ARM64
  __yield();
#else
  _mm_pause();
#endif
}

#else /* GCC and clang */

#ifdef __MINGW_PRINTF_FORMAT
#define UVS__PRINTF(string, first) \
  __attribute__((format(__MINGW_PRINTF_FORMAT, string, first)))
#else
#define UVS__PRINTF(string, first) \
  __attribute__((format(printf, string, first)))
#endif

#define UVS__MAYBE_UNUSED __attribute__((unused))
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

static inline unsigned uvs__highest_bit(uint64_t bits) {
  return 63U - (unsigned) __builtin_clzll(bits);
}

static inline unsigned uvs__lowest_bit(uint64_t bits) {
  return (unsigned) __builtin_ctzll(bits);
}

static inline void uvs__prefetch(const void* address) {
#if defined(__x86_64__)
  /* The builtin asks only for a read, unless the build names a CPU. */
  __asm__("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

static inline void uvs__cpu_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

#endif /* _MSC_VER */

#endif
