/* Checking the fields of an options struct. Each function says whether its
 * field is valid, and otherwise raises UVS_EVENT_BAD_OPTION. */
#ifndef UVS_ENGINE_OPTION_H
#define UVS_ENGINE_OPTION_H

#include "base/list.h"
#include "base/report.h"

static const uvs_event_t uvs__bad_option = {.kind = UVS_EVENT_BAD_OPTION,
                                            .level = UVS_LEVEL_ERROR,
                                            .thread = -1};

typedef struct {
  const char* name;
  int32_t* value;
  int32_t least;
  int32_t most;
  int32_t fallback; /* what 0 stands for */
} uvs__number_option_t;

/* The first two members of one of those. */
#define UVS__OPTION(options, field) #field, &(options)->field

/* It also replaces each 0 with its fallback. */
bool uvs__resolve_numbers(const uvs__reporter_t* reporter,
                          const uvs__number_option_t* numbers,
                          size_t count);

bool uvs__reserved_is_zero(const uvs__reporter_t* reporter,
                           void* const* reserved,
                           size_t count);

#endif
