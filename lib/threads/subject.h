/* What a private thread's task is working on, such as a path, for reports. The
 * text is the task's, so it is read under a lock that the task's end takes. */
#ifndef UVS_THREADS_SUBJECT_H
#define UVS_THREADS_SUBJECT_H

#include <stdio.h>

#include "base/spinlock.h"

typedef struct {
  uvs__spinlock_t lock;
  const char* text; /* or NULL */
} uvs__subject_t;

/* For that thread. */
static inline void uvs__subject_set(uvs__subject_t* subject, const char* text) {
  uvs__lock(&subject->lock, UVS__LOCK_LEAF);
  subject->text = text;
  uvs__unlock(&subject->lock);
}

/* Any thread. It gives "" if there is none. */
static inline void uvs__subject_copy(uvs__subject_t* subject,
                                     char* copy,
                                     size_t size) {
  uvs__lock(&subject->lock, UVS__LOCK_LEAF);
  snprintf(copy, size, "%s", subject->text != NULL ? subject->text : "");
  uvs__unlock(&subject->lock);
}

#endif
