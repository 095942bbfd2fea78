#include "command.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shared/program.h"

enum { LONGEST_QUOTE = 64 };

static const struct {
  const char* name;
  verb_t verb;
  int min_argc, max_argc;
} known[] = {
    {"ping", VERB_REPLY, 1, 2},
    {"get", VERB_GET, 2, 2},
    {"set", VERB_SET, 3, 3},
    {"del", VERB_DEL, 2, INT_MAX},
    {"info", VERB_INFO, 1, INT_MAX},
};

static sds blank_reply(command_t* command) {
  sdsfree(command->reply);
  return allocated(sdsempty());
}

void reply_text(command_t* command, const char* text) {
  command->reply = allocated(sdscatfmt(blank_reply(command), "%s\r\n", text));
}

void reply_integer(command_t* command, int number) {
  command->reply =
      allocated(sdscatfmt(blank_reply(command), ":%i\r\n", number));
}

void reply_bulk(command_t* command, const void* bytes, size_t size) {
  sds reply = allocated(sdscatprintf(blank_reply(command), "$%zu\r\n", size));

  reply = allocated(sdscatlen(reply, bytes, size));
  command->reply = allocated(sdscat(reply, "\r\n"));
}

void reply_error(command_t* command, const char* problem, const char* detail) {
  command->reply = allocated(
      sdscatfmt(blank_reply(command), "-ERR %s: %s\r\n", problem, detail));
}

/* The name is escaped, or a line break in it would end the reply. */
static void reply_unknown(command_t* command, sds name) {
  size_t length = sdslen(name) < LONGEST_QUOTE ? sdslen(name) : LONGEST_QUOTE;
  sds quoted = allocated(sdscatrepr(allocated(sdsempty()), name, length));

  reply_error(command, "unknown command", quoted);
  sdsfree(quoted);
}

static void recognise(command_t* command) {
  sds name = command->argv[0];

  for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++) {
    if (sdslen(name) != strlen(known[i].name) ||
        strcasecmp(name, known[i].name) != 0)
      continue;

    if (command->argc < known[i].min_argc || command->argc > known[i].max_argc)
      reply_error(command, "wrong number of arguments", known[i].name);
    else if (known[i].verb != VERB_REPLY)
      command->verb = known[i].verb;
    else if (command->argc == 2)
      reply_bulk(command, command->argv[1], sdslen(command->argv[1]));
    else
      reply_text(command, "+PONG");
    return;
  }
  reply_unknown(command, name);
}

static command_t* allocate(void) {
  command_t* command = allocated(calloc(1, sizeof(*command)));

  command->size = sizeof(*command);
  command->task.data = command;
  command->item.data = command;
  return command;
}

command_t* command_create(sds* argv, int argc) {
  command_t* command = allocate();

  command->argv = argv;
  command->argc = argc;
  for (int i = 0; i < argc; i++)
    command->size += sizeof(sds) + sdsAllocSize(argv[i]);
  recognise(command);
  return command;
}

command_t* command_create_error(const char* message) {
  command_t* command = allocate();

  reply_error(command, "Protocol error", message);
  return command;
}

void command_free(command_t* command) {
  sdsfreesplitres(command->argv, command->argc);
  sdsfree(command->reply);
  free(command);
}
