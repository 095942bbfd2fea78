/* From a client's bytes to its commands. */
#ifndef KVSTORE_PARSER_H
#define KVSTORE_PARSER_H

#include <hiredis.h>

#include "command.h"

typedef struct {
  redisReader* reader;
  const char* error; /* Once set, all further input is dropped. */

  /* The words of the command so far. */
  sds* argv;
  int argc, expected;
  size_t bytes;
} parser_t;

void parser_init(parser_t* parser);
void parser_destroy(parser_t* parser);

void parser_feed(parser_t* parser, const char* bytes, size_t size);
/* NULL until there is a whole command. Bad input gives one last command, whose
 * reply says what was wrong. */
command_t* parser_next(parser_t* parser);

#endif
