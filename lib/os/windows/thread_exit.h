#ifndef UVS_OS_WINDOWS_THREAD_EXIT_H
#define UVS_OS_WINDOWS_THREAD_EXIT_H

#include <stdbool.h>

/* Whether uvs__thread_guard() can notice an exit. It cannot if the process had
 * used up its fiber-local storage when the library first asked for some. */
bool uvs__thread_guards_work(void);

#endif
