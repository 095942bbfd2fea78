/* hiredis's reader is made for replies from a trusted server. This adds what
 * requests need: limits, and inline commands. */
#include "parser.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shared/program.h"

enum {
  MAX_WORDS = 1024 * 1024,
  MAX_COMMAND_BYTES = 32 * 1024 * 1024,
  MAX_INLINE_BYTES = 64 * 1024,
  MAX_HEADER_BYTES = 24 /* any 64-bit length and its CRLF */
};

#define NOT_STRINGS "expected an array of bulk strings"
#define TOO_LARGE "a command may have 32 MiB at most"

#if HIREDIS_MAJOR == 0
typedef int word_count_t;
#else
typedef size_t word_count_t;
#endif

/* NULL makes the reader fail. */
static void* reject(parser_t* parser, const char* error) {
  parser->error = error;
  return NULL;
}

static void* on_array(const redisReadTask* task, word_count_t count) {
  parser_t* parser = task->privdata;

  if (task->parent != NULL)
    return reject(parser, NOT_STRINGS);
  if (count > MAX_WORDS)
    return reject(parser, "a command may have 1048576 words at most");
  parser->expected = (int) count;
  parser->argv = allocated(sds_malloc(((size_t) count + 1) * sizeof(sds)));
  return parser;
}

static void* on_string(const redisReadTask* task, char* bytes, size_t size) {
  parser_t* parser = task->privdata;

  if (task->type != REDIS_REPLY_STRING)
    return reject(parser, NOT_STRINGS);
  parser->bytes += size;
  if (parser->bytes > MAX_COMMAND_BYTES)
    return reject(parser, TOO_LARGE);
  parser->argv[parser->argc++] = allocated(sdsnewlen(bytes, size));
  return parser;
}

/* The reader would buffer an unfinished item of any length, and search all of
 * it for the end of its header after every read. */
static void check_unfinished_item(parser_t* parser) {
  const redisReader* reader = parser->reader;
  const char* header = reader->buf + reader->pos; /* ends with a NUL */
  size_t digits = strspn(header, "0123456789");

  if (reader->len - reader->pos > MAX_HEADER_BYTES &&
      (digits > MAX_HEADER_BYTES || strncmp(header + digits, "\r\n", 2) != 0))
    reject(parser, "bad length");
  else if (digits > 0 &&
           strtoull(header, NULL, 10) > MAX_COMMAND_BYTES - parser->bytes)
    reject(parser, TOO_LARGE);
}

/* These two return whether they have read a whole command. */

static bool read_array(parser_t* parser) {
  void* whole = NULL;

  if (redisReaderGetReply(parser->reader, &whole) != REDIS_OK) {
    if (parser->error == NULL)
      reject(parser, parser->reader->errstr);
  } else if (whole == NULL) {
    check_unfinished_item(parser);
  } else if (parser->argc != parser->expected) { /* It skipped other types. */
    reject(parser, NOT_STRINGS);
  }
  return whole != NULL && parser->error == NULL;
}

/* Any web page can make a browser send one here, with commands as its body. */
static bool is_http_request(const char* line) {
  return strncasecmp(line, "POST ", 5) == 0 ||
         strncasecmp(line, "Host:", 5) == 0;
}

static bool read_line(parser_t* parser) {
  redisReader* reader = parser->reader;
  char* line = reader->buf + reader->pos;
  char* end = memchr(line, '\n', reader->len - reader->pos);
  size_t length = end ? (size_t) (end - line) : reader->len - reader->pos;

  if (length >= MAX_INLINE_BYTES) {
    reject(parser, "an inline command may have 64 KiB at most");
  } else if (end == NULL) {
    return false;
  } else if (memchr(line, '\0', length) || is_http_request(line)) {
    reject(parser, "not an inline command");
  } else {
    *end = '\0';
    reader->pos += length + 1;
    parser->argv = sdssplitargs(line, &parser->argc);
    if (parser->argv == NULL)
      reject(parser, "unbalanced quotes");
  }
  return parser->error == NULL;
}

static bool read_words(parser_t* parser) {
  const redisReader* reader = parser->reader;
  bool between_commands = reader->ridx == -1;

  if (reader->pos == reader->len)
    return false;
  if (between_commands && reader->buf[reader->pos] != '*')
    return read_line(parser);
  return read_array(parser);
}

command_t* parser_next(parser_t* parser) {
  command_t* command = NULL;

  if (parser->error != NULL)
    return NULL;

  while (command == NULL && read_words(parser)) {
    if (parser->argc > 0)
      command = command_create(parser->argv, parser->argc);
    else /* Redis too skips an empty line or array. */
      sdsfreesplitres(parser->argv, 0);
    *parser = (parser_t){.reader = parser->reader};
  }
  return parser->error ? command_create_error(parser->error) : command;
}

void parser_feed(parser_t* parser, const char* bytes, size_t size) {
  redisReader* reader = parser->reader;

  if (parser->error != NULL)
    return;

  /* The reader lets go only of what it has read itself. */
  sdsrange(reader->buf, (int) reader->pos, -1);
  reader->len -= reader->pos;
  reader->pos = 0;
  if (redisReaderFeed(reader, bytes, size) != REDIS_OK)
    fail("read", "a command", reader->errstr);
}

void parser_init(parser_t* parser) {
  static redisReplyObjectFunctions callbacks = {
      .createArray = on_array,
      .createString = on_string,
  };

  *parser = (parser_t){0};
  parser->reader = allocated(redisReaderCreateWithFunctions(&callbacks));
  parser->reader->privdata = parser;
}

void parser_destroy(parser_t* parser) {
  sdsfreesplitres(parser->argv, parser->argc);
  redisReaderFree(parser->reader);
}
