/* An HTTP server whose requests are flows of futures, with a limit for each
 * tenant. The flow is in handler.c, and again in handler.cpp. */
#include <stdio.h>
#include <unistd.h>

#include "connection.h"
#include "shared/program.h"
#include "shared/server.h"
#include "tenants.h"

enum { MOST_TENANTS = 64 };

const char program_name[] = "gateway";
const char program_usage[] =
    "usage: gateway [-p PORT] [-t TIMEOUT_MS] [-u] TENANT...\n"
    "Answers POST /TENANT, with a body such as {\"user\": 7, \"days\": 30}.\n"
    "-u takes the tenants' limits away.\n";

static void stop(void) {
  connection_close_all();
  tenants_close();
}

int main(int argc, char** argv) {
  bool limited = true;
  int timeout_ms = 2000;
  int port = 8080;
  int option;

  while ((option = getopt(argc, argv, ":p:t:u")) != -1) {
    if (option == 'p')
      port = parse_number(optarg, "a port", 0, UINT16_MAX);
    else if (option == 't')
      timeout_ms = parse_number(optarg, "a timeout", 1, INT32_MAX);
    else if (option == 'u')
      limited = false;
    else
      refuse("unknown or incomplete option", (char[]){'-', (char) optopt, 0});
  }
  if (argc - optind < 1 || argc - optind > MOST_TENANTS)
    refuse("expected from 1 to 64", "TENANT");

  port = server_listen(port, connection_accept, stop);
  tenants_open(argv + optind, argc - optind, limited, timeout_ms);
  printf("listening on http://127.0.0.1:%d/\n", port);
  fflush(stdout);

  server_run();
  printf("accepted %lu, succeeded %lu, abandoned %lu\n",
         totals.accepted,
         totals.succeeded,
         totals.abandoned);
  return 0;
}
