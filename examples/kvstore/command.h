/* One request, from its arguments to its reply. */
#ifndef KVSTORE_COMMAND_H
#define KVSTORE_COMMAND_H

#include <sds.h>
#include <stdbool.h>
#include <uvsched.h>

/* A command that has its reply already, such as PING or a mistake, is REPLY. */
typedef enum { VERB_REPLY, VERB_INFO, VERB_GET, VERB_SET, VERB_DEL } verb_t;

typedef struct command_s command_t;

struct command_s {
  verb_t verb;
  int argc;
  sds* argv;
  size_t size; /* about how much memory it took on arrival */
  sds reply;   /* in the wire format */

  /* The pipeline's, on the default loop. */
  command_t* next;
  void* owner;
  void (*on_finished)(command_t* command);
  bool finished;

  /* For the readers and the writer. */
  uvs_task_t task;
  uvs_item_t item;
};

/* Takes over `argv`, which has at least one word. */
command_t* command_create(sds* argv, int argc);
/* Stands for input that was no command at all. */
command_t* command_create_error(const char* message);
void command_free(command_t* command);

/* Each replaces any earlier reply. */
void reply_text(command_t* command, const char* text);
void reply_integer(command_t* command, int number);
void reply_bulk(command_t* command, const void* bytes, size_t size);
void reply_error(command_t* command, const char* problem, const char* detail);

#endif
