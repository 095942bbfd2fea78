/* The programs' command lines. */
#include "support/server.h"

TEST(hello_prints_its_answer) {
  EXPECT_RUN(0, "answer 42, status 0\n", HELLO);
}

TEST(fileserver_refuses_a_bad_command_line) {
  static const struct {
    const char* argument;
    const char* complaint;
  } cases[] = {
      {"--port=", "not a port"},
      {"--port=-1", "not a port"},
      {"--port=65536", "not a port"},
      {"--port=80x", "not a port"},
      {"--mode=fast", "unknown mode: fast"},
      {"--mode", "requires an argument"},
      {"--move=some", "all or heavy"},
      {"--move=all", "only for --mode moved"},
      {"--colour", "usage:"},
      {"extra", "unexpected argument: extra"},
  };

  site_create();
  for (int i = 0; i < COUNT_OF(cases); i++)
    EXPECT_RUN(2,
               cases[i].complaint,
               FILESERVER,
               "--root=root",
               "--port=0",
               cases[i].argument);
  EXPECT_RUN(2, "missing option: --root", FILESERVER, "--port=0");
  EXPECT_RUN(2, "missing option: --port", FILESERVER, "--root=root");
  EXPECT_RUN(0, "usage:", FILESERVER, "--help");
  site_remove();
}

TEST(fileserver_says_why_it_cannot_start) {
  char port[32];

  server_start(ISOLATED);
  snprintf(port, sizeof(port), "--port=%d", server.port);
  EXPECT_RUN(1, "address already in use", FILESERVER, "--root=root", port);
  EXPECT_RUN(1, "serve none: no such", FILESERVER, "--root=none", "--port=0");
  EXPECT_RUN(1, "not a directory", FILESERVER, "--root=root/small", "--port=0");
  server_finish();
}

TEST(fixed_rate_reports_only_on_good_responses) {
  char port[16];

  server_start(ISOLATED);
  snprintf(port, sizeof(port), "%d", server.port);
  EXPECT_RUN(0, ".", FIXED_RATE, port, "/small", "300", "1");
  EXPECT_RUN(1, "not 200", FIXED_RATE, port, "/missing", "1", "1");
  EXPECT_RUN(2, "percent-encoded", FIXED_RATE, port, "/a b", "1", "1");
  EXPECT_RUN(2, "not a rate", FIXED_RATE, port, "/small", "0", "1");
  server_finish();
}

/* Each of these ends before it would install or build anything. */
TEST(run_says_what_a_directory_lacks) {
  site_create();
  EXPECT_RUN(0, "examples/run fileserver", EXAMPLES_RUN, "--help");
  EXPECT_RUN(1, "neither a directory nor an example", EXAMPLES_RUN, "none");
  EXPECT_RUN(1, "one directory at most", EXAMPLES_RUN, "root", "root");
  REQUIRE_OK(rename("root/large", "large"));
  EXPECT_RUN(1, "is near 2 MB", EXAMPLES_RUN, "root");
  EXPECT_RUN(1, "is near 2 MB", EXAMPLES_RUN, "fileserver", "root");
  REQUIRE_OK(rename("large", "root/-odd *\n name"));
  REQUIRE_OK(remove("root/small"));
  EXPECT_RUN(1, "is small", EXAMPLES_RUN, "root");
  site_remove();
}
