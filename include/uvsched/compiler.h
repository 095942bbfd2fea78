/* What the public headers need from the compiler beyond C11 and C++17. */
#ifndef UVSCHED_COMPILER_H
#define UVSCHED_COMPILER_H

/* Define it empty to keep a vendored copy out of your library's exports. On
 * Windows, CMake and pkg-config define UVSCHED_USING_DLL where it applies. */
#ifndef UVS_EXTERN
#if !defined(_WIN32)
#define UVS_EXTERN __attribute__((visibility("default")))
#elif defined(UVSCHED_BUILDING_DLL)
#define UVS_EXTERN __declspec(dllexport)
#elif defined(UVSCHED_USING_DLL)
#define UVS_EXTERN __declspec(dllimport)
#else
#define UVS_EXTERN
#endif
#endif

/* For a variable that a header defines. Windows shares none between modules. */
#ifdef _WIN32
#define UVS__SHARED_VARIABLE
#else
#define UVS__SHARED_VARIABLE UVS_EXTERN
#endif

#ifdef _MSC_VER
#define UVS__NOINLINE __declspec(noinline)
#else
#define UVS__NOINLINE __attribute__((noinline))
#endif

/* By default, MSVC's __cplusplus says 1997 whatever the standard. */
#if defined(_MSVC_LANG)
#define UVS__CPLUSPLUS _MSVC_LANG
#elif defined(__cplusplus)
#define UVS__CPLUSPLUS __cplusplus
#endif

#endif
