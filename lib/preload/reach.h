/* The launcher's look at a program that it is about to start. */
#ifndef UVS_PRELOAD_REACH_H
#define UVS_PRELOAD_REACH_H

/* Warns of a program that ignores LD_PRELOAD, where the preload library cannot
 * speak for itself. `program` is found as execvp() finds it. */
void uvs__warn_if_preload_ignored(const char* program);

#endif
