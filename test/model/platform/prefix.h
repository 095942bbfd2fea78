/* Comes before every C file of the model. */
#ifndef TEST_MODEL_PREFIX_H
#define TEST_MODEL_PREFIX_H

#include <stdlib.h>

#include "checker/checker.h"

#define malloc model_malloc
#define calloc model_calloc
#define realloc model_realloc
#define free model_free

/* Relacy's threads are fibers of one real thread. This turns the declarations
 * of the library's thread-local variable into those of a function. */
#define _Thread_local
#define tls_model(model) nothrow
#define uvs__self (*model_self())

#endif
