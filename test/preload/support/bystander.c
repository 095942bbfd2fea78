/* A program that does not link libuv.
 *
 *   bystander describe              what it has inherited; exits with status 7
 *   bystander load PLUGIN WORD...   twice: load user.c, run it, and unload it
 */
#include <dirent.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int count_entries(const char* path) {
  DIR* dir = opendir(path);
  int count = 0;

  while (readdir(dir) != NULL)
    count++;
  closedir(dir);
  return count;
}

static int describe(char** arguments) {
  struct sigaction action;
  sigset_t mask;

  printf("pid %d\n", (int) getpid());
  /* A supervisor may know this name, and still have no libuv. */
  printf("pool size %d\n", getenv("UV_THREADPOOL_SIZE") != NULL);
  printf("dlerror %d\n", dlerror() != NULL);
  printf("libuv %d\n", dlopen("libuv.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL);
  printf("threads %d\n", count_entries("/proc/self/task"));
  printf("descriptors %d\n", count_entries("/proc/self/fd"));
  sigprocmask(SIG_SETMASK, NULL, &mask);
  for (int i = 1; i < SIGSYS; i++) {
    sigaction(i, NULL, &action);
    printf("%d%d ", sigismember(&mask, i), action.sa_handler == SIG_IGN);
  }
  for (; *arguments != NULL; arguments++)
    printf("[%s]", *arguments);
  return 7;
}

static int load(int argc, char** argv) {
  void* plugin = dlopen(argv[0], RTLD_NOW | RTLD_LOCAL);
  int (*run)(int, char**);

  if (plugin == NULL) {
    puts(dlerror());
    return EXIT_FAILURE;
  }
  run = __extension__(int (*)(int, char**)) dlsym(plugin, "main");
  return run(argc, argv) || dlclose(plugin);
}

int main(int argc, char** argv) {
  int status = 0;

  if (strcmp(argv[1], "describe") == 0)
    return describe(argv + 2);
  for (int round = 0; round < 2 && status == 0; round++)
    status = load(argc - 2, argv + 2);
  return status;
}
