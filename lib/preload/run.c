/* uvsched-run. It sets environment variables and then becomes the program,
 * which therefore keeps the process id, the signals and the exit status. */

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/message.h"
#include "preload/reach.h"
#include "preload/settings.h"

/* The last three are those of env(1). */
enum {
  STATUS_BAD_USAGE = 2,
  STATUS_LAUNCHER_FAILED = 125,
  STATUS_CANNOT_RUN = 126,
  STATUS_NOT_FOUND = 127
};

/* What getopt_long() returns, beside the ids of the settings. */
enum { OPTION_HELP = UVS__SETTINGS, OPTION_VERSION, OPTIONS };

#define FAIL(status, ...) (uvs__say("uvsched-run: " __VA_ARGS__), exit(status))

static const char usage[] =
    "usage: uvsched-run [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
    "\n"
    "Run a program that loads libuv with three separate pools, for work, "
    "files\n"
    "and DNS, in place of libuv's one.\n"
    "\n"
    "  --work-threads N     threads for work (default: $UV_THREADPOOL_SIZE, "
    "or\n"
    "                       the CPU count and at least 4)\n"
    "  --fs-threads N       the most threads for files (default: 64)\n"
    "  --dns-threads N      the most threads for lookups (default: 32)\n"
    "  --slow-ms N          report a request that has run for N ms, with its\n"
    "                       path or host name, on standard error\n"
    "  --stacks             add the thread's stack to each such report, by\n"
    "                       SIGURG; alone, it implies --slow-ms 1000\n"
    "  --metrics-file PATH  replace PATH each second with the pools' metrics,\n"
    "                       as Prometheus text; %p is the process id\n"
    "  --trace PATH         at exit, write the latest requests to PATH as a\n"
    "                       timeline that Perfetto opens; %p as above\n"
    "  --help, --version\n"
    "\n"
    "Each option sets a variable, such as UVSCHED_FS_THREADS, that the "
    "program's\n"
    "children inherit. A program that has libuv linked in is out of reach.\n";

static _Noreturn void print_and_exit(const char* text) {
  if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
    FAIL(STATUS_LAUNCHER_FAILED, "cannot write: %s", strerror(errno));
  exit(EXIT_SUCCESS);
}

static void set_variable(const char* name, const char* value) {
  if (setenv(name, value, 1) != 0)
    FAIL(STATUS_LAUNCHER_FAILED, "cannot set %s: %s", name, strerror(errno));
}

static void append_to_variable(const char* name, const char* entry) {
  const char* list = getenv(name);
  char* longer;

  if (list == NULL || *list == '\0') {
    set_variable(name, entry);
    return;
  }
  if (asprintf(&longer, "%s:%s", list, entry) < 0)
    FAIL(STATUS_LAUNCHER_FAILED, "out of memory");
  set_variable(name, longer);
  free(longer);
}

static void apply_setting(int id, const char* text) {
  const uvs__setting_t* setting = &uvs__settings[id];
  const char* complaint = setting->check(text);
  char* absolute;

  if (complaint != NULL)
    FAIL(STATUS_BAD_USAGE, "--%s '%s': %s", setting->option, text, complaint);
  if (id != UVS__METRICS_FILE && id != UVS__TRACE) {
    set_variable(setting->variable, text);
    return;
  }

  /* The program may change its directory before its first request. */
  absolute = uvs__pattern_make_absolute(text);
  if (absolute == NULL)
    exit(STATUS_BAD_USAGE);
  set_variable(setting->variable, absolute);
  free(absolute);
}

/* Returns the program and its arguments. */
static char** apply_options(int argc, char** argv) {
  struct option options[OPTIONS + 1] = {
      [OPTION_HELP] = {"help", no_argument, NULL, OPTION_HELP},
      [OPTION_VERSION] = {"version", no_argument, NULL, OPTION_VERSION}};

  for (int id = 0; id < UVS__SETTINGS; id++)
    options[id] = (struct option){.name = uvs__settings[id].option,
                                  .has_arg = uvs__settings[id].is_switch
                                                 ? no_argument
                                                 : required_argument,
                                  .val = id};

  while (optind < argc) {
    const char* word = argv[optind];
    /* '+' leaves the program's options alone, and ':' prints no message. */
    int id = getopt_long(argc, argv, "+:", options, NULL);

    switch (id) {
      case -1:
        return &argv[optind];
      case '?':
        FAIL(STATUS_BAD_USAGE, "unknown option '%s'; see --help", word);
      case ':':
        FAIL(STATUS_BAD_USAGE, "%s needs a value", word);
      case OPTION_HELP:
        print_and_exit(usage);
      case OPTION_VERSION:
        print_and_exit("uvsched-run " VERSION "\n");
      default:
        apply_setting(id, uvs__settings[id].is_switch ? "1" : optarg);
    }
  }
  return &argv[argc];
}

/* Relative to this program, so that an installed tree can be moved. In a build
 * tree the two lie side by side. */
static void find_library(char path[PATH_MAX]) {
  static const char* const places[] = {LIBRARY_NAME,
                                       LIBRARY_DIR "/" LIBRARY_NAME};
  char candidate[2 * PATH_MAX];
  char home[PATH_MAX];

  if (realpath("/proc/self/exe", home) == NULL)
    FAIL(STATUS_LAUNCHER_FAILED, "/proc/self/exe: %s", strerror(errno));
  *strrchr(home, '/') = '\0';

  for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
    snprintf(candidate, sizeof(candidate), "%s/%s", home, places[i]);
    if (realpath(candidate, path) != NULL)
      return;
  }
  FAIL(STATUS_LAUNCHER_FAILED, "%s: %s", candidate, strerror(errno));
}

/* Ours goes last, so that another preload which wraps a call of libuv still
 * sees the call, and passes it on to ours. */
static void preload_library(void) {
  char path[PATH_MAX];

  find_library(path);
  if (strpbrk(path, ":;$") != NULL)
    FAIL(STATUS_LAUNCHER_FAILED,
         "%s: the dynamic linker takes no ':', ';' or '$' in a path",
         path);

  /* A space ends an entry of LD_PRELOAD, but not one of LD_LIBRARY_PATH. */
  if (strchr(path, ' ') == NULL) {
    append_to_variable("LD_PRELOAD", path);
  } else {
    *strrchr(path, '/') = '\0';
    append_to_variable("LD_LIBRARY_PATH", path);
    append_to_variable("LD_PRELOAD", LIBRARY_NAME);
  }
}

int main(int argc, char** argv) {
  char** command = apply_options(argc, argv);
  int status;

  if (command[0] == NULL)
    FAIL(STATUS_BAD_USAGE, "no program to run; see --help");

  preload_library();
  uvs__warn_if_preload_ignored(command[0]);
  execvp(command[0], command);

  status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
  FAIL(status, "cannot run %s: %s", command[0], strerror(errno));
}
