/* Checking a user's options, and filling in their defaults. */
#ifndef UVS_SCHED_OPTIONS_H
#define UVS_SCHED_OPTIONS_H

#include "base/report.h"
#include "uvsched/sched.h"

/* `given` may be NULL. */
int uvs__options_resolve(uvs_options_t* options,
                         const uvs_options_t* given,
                         unsigned cpus);
/* Raises what is worth a warning in options that were accepted. */
void uvs__options_warn(const uvs_options_t* given,
                       unsigned cpus,
                       const uvs__reporter_t* reporter);

#endif
