/* Whether a crew waits for a loop that the calling thread runs, which therefore
 * must not block on that crew. */
#ifndef UVS_EXEC_DEBTS_H
#define UVS_EXEC_DEBTS_H

#include "exec/crew.h"

typedef enum {
  UVS__OWED_TO_THREADS, /* keeps its threads from ending */
  UVS__OWED_TO_CLOSE    /* or keeps its host from closing */
} uvs__debt_t;

bool uvs__caller_owes(const uvs__crew_t* crew, uvs__debt_t debt);

#endif
