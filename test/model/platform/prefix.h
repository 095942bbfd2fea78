/* Comes before every C file of the model. */
#ifndef TEST_MODEL_PREFIX_H
#define TEST_MODEL_PREFIX_H

#include <stdlib.h>

#include "checker/checker.h"

#define malloc model_malloc
#define calloc model_calloc
#define realloc model_realloc
#define free model_free

/* Relacy's threads are fibers of one real thread. So these turn the declaration
 * of each thread-local variable into that of a function, which os.c defines.
 * For one that is missing here, the compiler refuses the `const` attribute. */
#define _Thread_local
#define tls_model(model) const
#define uvs__cache_user (*model_cache_user())
#define uvs__held_locks (*model_held_locks())
#define uvs__loop_thread (*model_loop_thread())
#define uvs__overflowing (*model_overflowing())
#define uvs__prefetch_hints (*model_prefetch_hints())
#define uvs__self (*model_self())

#endif
