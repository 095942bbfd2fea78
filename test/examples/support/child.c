#include "child.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/wait.h"

child_t child_start(const char* const* argv, int input, int errors) {
  union {
    const char* const* given;
    char* const* for_exec;
  } arguments = {argv};
  int ends[2];
  pid_t pid;

  REQUIRE_OK(pipe2(ends, O_CLOEXEC));
  pid = fork();
  REQUIRE(pid >= 0);
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input, STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    dup2(errors < 0 ? ends[1] : errors, STDERR_FILENO);
    execv(argv[0], arguments.for_exec);
    _exit(127);
  }
  close(ends[1]);
  return (child_t){pid, fdopen(ends[0], "r")};
}

int child_finish(child_t child) {
  int status = 0;

  WAIT_UNTIL(waitpid(child.pid, &status, WNOHANG) == child.pid);
  fclose(child.output);
  REQUIRE(WIFEXITED(status));
  return WEXITSTATUS(status);
}

void expect_run(const char* const* argv, int status, const char* text) {
  child_t child = child_start(argv, STDIN_FILENO, -1);
  char output[2048];

  output[fread(output, 1, sizeof(output) - 1, child.output)] = '\0';
  ck_assert_msg(strstr(output, text), "no \"%s\" in: %s", text, output);
  REQUIRE_EQ(child_finish(child), status);
}
