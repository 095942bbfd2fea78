#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared/program.h"

const char program_name[] = "fileserver";
const char program_usage[] =
    "usage: fileserver --root DIR --port N [--mode MODE] [--move all|heavy]\n"
    "\n"
    "Serves the files under DIR on 127.0.0.1; port 0 picks a free one.\n"
    "MODE says where a response is compressed:\n"
    "  inline      on the default loop\n"
    "  threadpool  on libuv's thread pool\n"
    "  isolated    on uvsched (the default)\n"
    "  moved       on uvsched, whose loops also serve the connections: all\n"
    "              of them, or with --move heavy those that ask for zstd\n";

static server_mode_t parse_mode(const char* text) {
  if (strcmp(text, "inline") == 0)
    return MODE_INLINE;
  if (strcmp(text, "threadpool") == 0)
    return MODE_THREADPOOL;
  if (strcmp(text, "isolated") == 0)
    return MODE_ISOLATED;
  if (strcmp(text, "moved") == 0)
    return MODE_MOVED;
  refuse("unknown mode", text);
}

static move_t parse_move(const char* text) {
  if (strcmp(text, "all") == 0)
    return MOVE_ALL;
  if (strcmp(text, "heavy") == 0)
    return MOVE_HEAVY;
  refuse("--move takes all or heavy", text);
}

options_t options_parse(int argc, char** argv) {
  static const struct option known[] = {
      {"root", required_argument, NULL, 'r'},
      {"port", required_argument, NULL, 'p'},
      {"mode", required_argument, NULL, 'm'},
      {"move", required_argument, NULL, 'v'},
      {"help", no_argument, NULL, 'h'},
      {NULL, 0, NULL, 0},
  };
  options_t options = {.port = -1, .mode = MODE_ISOLATED};
  int option;

  while ((option = getopt_long(argc, argv, "", known, NULL)) != -1) {
    switch (option) {
      case 'r':
        options.root = optarg;
        break;
      case 'p':
        options.port = parse_number(optarg, "a port", 0, 65535);
        break;
      case 'm':
        options.mode = parse_mode(optarg);
        break;
      case 'v':
        options.move = parse_move(optarg);
        break;
      case 'h':
        fputs(program_usage, stdout);
        exit(0);
      default: /* getopt_long() has named the problem. */
        fputs(program_usage, stderr);
        exit(2);
    }
  }

  if (optind < argc)
    refuse("unexpected argument", argv[optind]);
  if (options.root == NULL)
    refuse("missing option", "--root");
  if (options.port < 0)
    refuse("missing option", "--port");
  if (options.mode != MODE_MOVED && options.move != MOVE_NONE)
    refuse("only for --mode moved", "--move");
  if (options.mode == MODE_MOVED && options.move == MOVE_NONE)
    options.move = MOVE_ALL;
  return options;
}
