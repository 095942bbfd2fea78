/* What the tests need from the compiler beyond C11. */
#ifndef TEST_SUPPORT_COMPILER_H
#define TEST_SUPPORT_COMPILER_H

#include "os/compiler.h"
#include "uvsched/compiler.h"

#define UNUSED UVS__MAYBE_UNUSED
#define NOINLINE UVS__NOINLINE
#define PRINTF UVS__PRINTF

/* AT_START(name) { ... } runs before main(). The name must be unique in its
 * program. */
#ifdef _MSC_VER
#pragma section(".CRT$XCU", read)
#ifdef __cplusplus
#define AT_START(name)                       \
  static void name(void);                    \
  static const int ran_##name = (name(), 0); \
  static void name(void)
#else
#define AT_START(name)                                          \
  static void name(void);                                       \
  __pragma(comment(linker, "/include:call_" #name)) __declspec( \
      allocate(".CRT$XCU")) void (*call_##name)(void) = name;   \
  static void name(void)
#endif
#define NORETURN __declspec(noreturn)
#else
#define AT_START(name) __attribute__((constructor)) static void name(void)
#define NORETURN __attribute__((noreturn))
#endif

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define WITH_ASAN 1
#else
#define WITH_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define WITH_TSAN 1
#else
#define WITH_TSAN 0
#endif

#endif
