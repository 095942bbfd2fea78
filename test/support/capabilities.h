/* What this system has, each as 0 or 1. A test that needs one of these is
 * skipped without it: see test.h. */
#ifndef TEST_SUPPORT_CAPABILITIES_H
#define TEST_SUPPORT_CAPABILITIES_H

#include <uv.h>

#include "os/system.h"
#include "support/compiler.h"

#ifdef _WIN32
#define HAS_POSIX 0
#define PROGRAM_SUFFIX ".exe"
#else
#define HAS_POSIX 1
#define PROGRAM_SUFFIX ""
#endif

#ifdef __linux__
#define HAS_LINUX_CALLS 1
#else
#define HAS_LINUX_CALLS 0
#endif

/* macOS sends it to the process, where any thread may take it. */
#ifdef __APPLE__
#define SIGPIPE_GOES_TO_THE_WRITER 0
#else
#define SIGPIPE_GOES_TO_THE_WRITER HAS_POSIX
#endif

#ifdef __GLIBC__
#define HAS_GLIBC 1
#else
#define HAS_GLIBC 0
#endif

#ifdef UVS__LINUX
#define REPORTS_SYSTEM_CALLS 1
#else
#define REPORTS_SYSTEM_CALLS 0
#endif

#ifdef UVS__GENERIC
#define HAS_THREAD_NAMES 0
#define HAS_TRY_JOIN 0
#else
#define HAS_THREAD_NAMES 1
#define HAS_TRY_JOIN 1
#endif

/* On 32-bit arm, C code has no tables to unwind by. */
#ifdef __arm__
#define REPORTS_STACKS 0
#else
#define REPORTS_STACKS (REPORTS_SYSTEM_CALLS && HAS_GLIBC)
#endif

/* libuv's poll() back end has none. */
#ifdef UVSCHED_GENERIC
#define HAS_FS_EVENTS 0
#else
#define HAS_FS_EVENTS 1
#endif

/* CMake gives its path to the programs that need it, if it is built. */
#ifdef UVSCHED_RUN
#define HAS_LAUNCHER 1
#else
#define HAS_LAUNCHER 0
#endif

/* Whether INTERPOSE also takes the calls that libuv makes. */
#ifdef __ELF__
#define INTERPOSES_ON_LIBUV 1
#else
#define INTERPOSES_ON_LIBUV 0
#endif

#define HAS_AFFINITY HAS_LINUX_CALLS /* as libuv 1.44 sees it */
#define HAS_EPOLL REPORTS_SYSTEM_CALLS
#define HAS_FORK HAS_POSIX
#define HAS_SIGNALS HAS_POSIX
#define HAS_DESCRIPTOR_LIMIT HAS_POSIX
#define HAS_LOCAL_SOCKETS HAS_POSIX
/* On Windows, a close that a close callback starts ends in the same pass. */
#define CLOSES_TAKE_A_PASS HAS_POSIX
/* Whether a thread may exit again in the code that runs because it exits. */
#define MAY_EXIT_TWICE HAS_LINUX_CALLS
#define HAS_TERMINALS HAS_POSIX
#define MOVES_PIPES HAS_POSIX
#define REPORTS_FUNCTION_NAMES HAS_POSIX
#define HAS_NICE UVS__HAS_NICE
#define HAS_LINUX_NICE (HAS_NICE && HAS_LINUX_CALLS)
/* The sanitizers raise false reports after pthread_cancel(). */
#define HAS_CANCEL (HAS_POSIX && !WITH_ASAN && !WITH_TSAN)

#endif
