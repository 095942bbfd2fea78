/* A program that uses libuv and knows nothing of uvsched. Each of its arguments
 * is a step: see `steps`. It prints each one's name when it has taken it. */
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

enum { STUCK_OPENS = 8, MEETING_JOBS = 7 };

static uv_loop_t loop;

static void must(int condition) {
  if (!condition)
    abort();
}

static void note_answer(uv_fs_t* req) {
  must(req->result == 0);
  uv_fs_req_cleanup(req);
  req->data = req;
}

static void stat_and_wait(void) {
  uv_fs_t req = {0};

  must(uv_fs_stat(&loop, &req, "/", note_answer) == 0);
  while (req.data == NULL)
    uv_run(&loop, UV_RUN_ONCE);
}

static void stat_at_once(void) {
  uv_fs_t req;

  must(uv_fs_stat(NULL, &req, "/", NULL) == 0);
}

/* More than libuv's pool has threads. They never return. */
static void open_fifos(void) {
  static uv_fs_t reqs[STUCK_OPENS];

  must(mkfifo("fi\nfo %s", 0600) == 0);
  for (int i = 0; i < STUCK_OPENS; i++)
    must(uv_fs_open(&loop, &reqs[i], "fi\nfo %s", O_RDONLY, 0, note_answer) ==
         0);
}

static void wait_for_the_others(uv_work_t* req) {
  uv_barrier_wait(req->data);
}

/* It ends only if that many jobs run at one time. */
static void meet(void) {
  uv_work_t reqs[MEETING_JOBS];
  uv_barrier_t barrier;

  must(uv_barrier_init(&barrier, MEETING_JOBS) == 0);
  for (int i = 0; i < MEETING_JOBS; i++) {
    reqs[i].data = &barrier;
    must(uv_queue_work(&loop, &reqs[i], wait_for_the_others, NULL) == 0);
  }
  uv_run(&loop, UV_RUN_DEFAULT);
  uv_barrier_destroy(&barrier);
}

static void stat_and_run(uv_work_t* work) {
  uv_fs_t req = {0};

  must(uv_fs_stat(work->data, &req, "/", note_answer) == 0);
  uv_run(work->data, UV_RUN_DEFAULT);
  must(req.data != NULL);
}

/* A loop with a request on it goes to a thread of the pool, which adds one. */
static void hand_a_loop_to_work(void) {
  uv_loop_t other;
  uv_work_t work = {.data = &other};
  uv_fs_t req = {0};

  must(uv_loop_init(&other) == 0);
  must(uv_fs_stat(&other, &req, "/", note_answer) == 0);
  must(uv_queue_work(&loop, &work, stat_and_run, NULL) == 0);
  uv_run(&loop, UV_RUN_DEFAULT);
  must(req.data != NULL && uv_loop_close(&other) == 0);
}

/* The pause only gives a shutdown that does not wait the time to show it. */
static void work_slowly(uv_work_t* req) {
  sem_post(req->data);
  uv_sleep(100);
  puts("work has ended");
}

static void shut_down_during_work(void) {
  static uv_work_t req;
  static sem_t started;

  must(sem_init(&started, 0, 0) == 0);
  req.data = &started;
  must(uv_queue_work(&loop, &req, work_slowly, NULL) == 0);
  sem_wait(&started);
  uv_library_shutdown();
}

static void work_for_ever(uv_work_t* req) {
  (void) req;
  for (;;)
    pause();
}

static void queue_endless_work(void) {
  static uv_work_t req;

  must(uv_queue_work(&loop, &req, work_for_ever, NULL) == 0);
}

static void handle_sigurg(void) {
  must(signal(SIGURG, _Exit) != SIG_ERR);
}

/* The child takes the remaining steps, and the parent ends as it does. */
static void fork_child(void) {
  pid_t child = fork();
  int status;

  if (child == 0) {
    must(uv_loop_fork(&loop) == 0);
    printf("child %d\n", (int) getpid());
    return;
  }
  must(waitpid(child, &status, 0) == child && WIFEXITED(status));
  exit(WEXITSTATUS(status));
}

static void print_threads(void) {
  uv_fs_t req;

  printf("%d ", uv_fs_scandir(NULL, &req, "/proc/self/task", 0, NULL));
  uv_fs_req_cleanup(&req);
}

static void change_directory(void) {
  must(chdir("/") == 0);
}

static void read_to_end_of_input(void) {
  while (getchar() != EOF)
    continue;
}

static const struct {
  const char* name;
  void (*take)(void);
} steps[] = {{"stat", stat_and_wait},
             {"sync", stat_at_once},
             {"stuck", open_fifos},
             {"endless", queue_endless_work},
             {"sigurg", handle_sigurg},
             {"meet", meet},
             {"handover", hand_a_loop_to_work},
             {"shutdown", shut_down_during_work},
             {"fork", fork_child},
             {"threads", print_threads},
             {"chdir", change_directory},
             {"input", read_to_end_of_input}};

int main(int argc, char** argv) {
  must(uv_loop_init(&loop) == 0);
  for (int i = 1; i < argc; i++) {
    size_t step = 0;

    while (strcmp(steps[step].name, argv[i]) != 0)
      must(++step < sizeof(steps) / sizeof(*steps));
    steps[step].take();
    puts(argv[i]);
    fflush(stdout);
  }
  /* It stays open if a request is stuck. */
  uv_loop_close(&loop);
  return 0;
}
