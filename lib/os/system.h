/* Which system's code is built. cmake/systems.cmake has the files of each.
 *
 * The generic code uses nothing but POSIX and ELF, and serves any system that
 * has no code of its own. UVSCHED_GENERIC chooses it on one that has. */
#ifndef UVS_OS_SYSTEM_H
#define UVS_OS_SYSTEM_H

#if defined(_WIN32) && !defined(_WIN64)
#error "On Windows, uvsched needs 64 bits."
#elif defined(_WIN32)
#define UVS__WINDOWS
#elif defined(UVSCHED_GENERIC)
#define UVS__GENERIC
#elif defined(__linux__)
#define UVS__LINUX
#elif defined(__APPLE__)
#define UVS__DARWIN
#elif defined(__FreeBSD__)
#define UVS__FREEBSD
#else
#define UVS__GENERIC
#endif

/* uv_cond_timedwait() rounds its timeout down to a multiple of this. */
#ifdef UVS__WINDOWS
#define UVS__WAIT_UNIT_NS 1000000
#else
#define UVS__WAIT_UNIT_NS 1
#endif

/* The type of a uv_buf_t's length. */
#ifdef UVS__WINDOWS
#define UVS__BUF_LENGTH unsigned long
#else
#define UVS__BUF_LENGTH size_t
#endif

/* POSIX has a nice value only for the whole process. */
#if defined(UVS__LINUX) || defined(UVS__WINDOWS)
#define UVS__HAS_NICE 1
#else
#define UVS__HAS_NICE 0
#endif

#endif
