#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared/program.h"

const char program_name[] = "kvstore";
const char program_usage[] =
    "usage: kvstore --dir DIR --port N [--compaction MODE]\n"
    "               [--checkpoint-kb N] [--pool-jobs N]\n"
    "\n"
    "Keeps keys in DIR and serves them on 127.0.0.1 with the Redis protocol;\n"
    "port 0 picks a free one. MODE says where compaction runs:\n"
    "  inline      on the default loop\n"
    "  threadpool  on libuv's thread pool\n"
    "  isolated    on a thread of its own (the default)\n"
    "  paced       the same, resting while the default loop lags\n"
    "--checkpoint-kb is how far the log grows between checkpoints (8000).\n"
    "--pool-jobs keeps N unrelated jobs of 20 ms in libuv's thread pool.\n";

static compaction_mode_t parse_mode(const char* text) {
  for (compaction_mode_t mode = 0; mode < COMPACTION_MODES; mode++)
    if (strcmp(text, compaction_mode_names[mode]) == 0)
      return mode;
  refuse("unknown mode", text);
}

options_t options_parse(int argc, char** argv) {
  static const struct option known[] = {
      {"dir", required_argument, NULL, 'd'},
      {"compaction", required_argument, NULL, 'c'},
      {"checkpoint-kb", required_argument, NULL, 'k'},
      {"pool-jobs", required_argument, NULL, 'j'},
      {"port", required_argument, NULL, 'p'},
      {"help", no_argument, NULL, 'h'},
      {NULL, 0, NULL, 0},
  };
  options_t options = {
      .port = -1, .compaction = COMPACTION_ISOLATED, .checkpoint_kb = 8000};
  int option;

  while ((option = getopt_long(argc, argv, "", known, NULL)) != -1) {
    switch (option) {
      case 'd':
        options.dir = optarg;
        break;
      case 'p':
        options.port = parse_number(optarg, "a port", 0, 65535);
        break;
      case 'c':
        options.compaction = parse_mode(optarg);
        break;
      case 'k':
        options.checkpoint_kb = parse_number(optarg, "a size", 1, 24000);
        break;
      case 'j':
        options.pool_jobs = parse_number(optarg, "a job count", 0, 10000);
        break;
      default: /* getopt_long() has named any problem. */
        fputs(program_usage, option == 'h' ? stdout : stderr);
        exit(option == 'h' ? 0 : 2);
    }
  }

  if (optind < argc)
    refuse("unexpected argument", argv[optind]);
  if (options.dir == NULL)
    refuse("missing option", "--dir");
  if (options.port < 0)
    refuse("missing option", "--port");
  return options;
}
