/* The command line. */
#ifndef KVSTORE_OPTIONS_H
#define KVSTORE_OPTIONS_H

#include "compaction.h"

typedef struct {
  const char* dir;
  int port;
  compaction_mode_t compaction;
  int checkpoint_kb;
  int pool_jobs;
} options_t;

/* Exits with status 2 if it is wrong. */
options_t options_parse(int argc, char** argv);

#endif
