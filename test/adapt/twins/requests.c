/* The scenarios of lookups, work, random bytes and cancelling. */
#include "script.h"
#include "support/interpose.h"

/* A lookup of this name waits in the resolver, until the gate opens. */
#define BLOCKING_HOST "blocks.invalid"

static int callbacks;
static uv_sem_t gate;

void (*block_separate_lookups)(uv_sem_t* gate);

#if INTERPOSES_ON_LIBUV
#define UNKNOWN_NAMES NULL

/* No name but localhost gets to the resolver, so none gets to the network. */
INTERPOSE(getaddrinfo);
int interposed_getaddrinfo(const char* node,
                           const char* service,
                           const struct addrinfo* hints,
                           struct addrinfo** list) {
  if (node == NULL || strcmp(node, "localhost") == 0 ||
      (hints != NULL && (hints->ai_flags & AI_NUMERICHOST) != 0))
    return REAL(getaddrinfo)(node, service, hints, list);

  if (strcmp(node, BLOCKING_HOST) == 0)
    uv_sem_wait(&gate);
  else
    printf("  the resolver got %s\n", node);
  return EAI_NONAME;
}
#else
/* These hints keep a name from the network. */
#define UNKNOWN_NAMES (&(struct addrinfo){.ai_flags = AI_NUMERICHOST})
#endif

static void print_addrinfo(uv_getaddrinfo_t* req,
                           int status,
                           struct addrinfo* list) {
  MUST(req->type == UV_GETADDRINFO && req->loop == main_loop);
  MUST(req->addrinfo == list);
  printf("  addrinfo: %s", outcome(status));
  for (const struct addrinfo* each = list; each != NULL; each = each->ai_next) {
    char text[INET6_ADDRSTRLEN];

    MUST(uv_ip_name(each->ai_addr, text, sizeof(text)) == 0);
    printf(" %s port %d type %d",
           text,
           ntohs(((struct sockaddr_in*) each->ai_addr)->sin_port),
           each->ai_socktype);
  }
  printf("\n");
  uv_freeaddrinfo(list);
  callbacks++;
}

static void print_nameinfo(uv_getnameinfo_t* req,
                           int status,
                           const char* host,
                           const char* service) {
  MUST(req->type == UV_GETNAMEINFO && req->loop == main_loop);
  printf("  nameinfo: %s %s %s in the request %d\n",
         outcome(status),
         host != NULL ? host : "none",
         service != NULL ? service : "none",
         host == req->host && service == req->service);
  callbacks++;
}

static void print_random(uv_random_t* req, int status, void* buf, size_t size) {
  static const char zeros[32];

  MUST(req->type == UV_RANDOM && req->loop == main_loop && buf == req->data);
  printf("  random: %s, %zu bytes, changed %d\n",
         outcome(status),
         size,
         memcmp(buf, zeros, sizeof(zeros)) != 0);
  callbacks++;
}

static void mark_worked(uv_work_t* req) {
  req->data = req;
}

static void print_work(uv_work_t* req, int status) {
  MUST(req->type == UV_WORK && req->loop == main_loop);
  printf("  work: %s, ran %d\n", outcome(status), req->data == req);
  callbacks++;
}

/* The status is printed last, as the resolver prints from another thread. */
static void await(const char* call, int status) {
  int before = callbacks;

  drain();
  printf("%s: %s, %d callbacks\n", call, outcome(status), callbacks - before);
}

static void look_up(const char* node,
                    const char* service,
                    const struct addrinfo* hints) {
  uv_getaddrinfo_t req;

  memset(&req, 0xA5, sizeof(req));
  await("getaddrinfo",
        uv_getaddrinfo(main_loop,
                       &req,
                       print_addrinfo,
                       node != NULL ? lend_text(node) : NULL,
                       service != NULL ? lend_text(service) : NULL,
                       hints != NULL ? lend(hints, sizeof(*hints)) : NULL));
}

static void name(const void* addr, size_t size, int flags) {
  uv_getnameinfo_t req;

  memset(&req, 0xA5, sizeof(req));
  await("getnameinfo",
        uv_getnameinfo(main_loop,
                       &req,
                       print_nameinfo,
                       addr != NULL ? lend(addr, size) : NULL,
                       flags | NI_NUMERICHOST | NI_NUMERICSERV));
}

void scenario_lookups(void) {
  const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
  const struct addrinfo tcp4 = {.ai_family = AF_INET,
                                .ai_socktype = SOCK_STREAM};
  const struct sockaddr local = {.sa_family = AF_UNIX};
  struct sockaddr_in ip4;
  struct sockaddr_in6 ip6;
  uv_getaddrinfo_t req;
  char long_name[256] = "";

  look_up("localhost", "80", &tcp4);
  look_up("127.0.0.9", NULL, &numeric);
  look_up("::1", "443", &numeric);
  look_up(NULL, "8080", &tcp4);
  look_up("no-number", NULL, &numeric);
  look_up("unknown.invalid", NULL, UNKNOWN_NAMES);
  look_up("b\xc3\xbc"
          "cher.invalid",
          NULL,
          UNKNOWN_NAMES);
  look_up("\xff.invalid", NULL, UNKNOWN_NAMES);
  look_up("", NULL, UNKNOWN_NAMES);
  look_up(NULL, NULL, NULL);
  look_up(memset(long_name, 'a', sizeof(long_name) - 1), NULL, UNKNOWN_NAMES);
  await("no request",
        uv_getaddrinfo(main_loop, NULL, print_addrinfo, "a", "1", NULL));
  print_addrinfo(
      &req,
      uv_getaddrinfo(main_loop, &req, NULL, "no-number", NULL, &numeric),
      NULL);

  MUST(uv_ip4_addr("127.0.0.1", 81, &ip4) == 0);
  MUST(uv_ip6_addr("::1", 82, &ip6) == 0);
  name(&ip4, sizeof(ip4), 0);
  name(&ip6, sizeof(ip6), 0);
  name(&ip4, sizeof(ip4), NI_NAMEREQD);
  name(&local, sizeof(local), 0);
  name(NULL, 0, 0);
}

void scenario_work(void) {
  char bytes[32] = "";
  uv_random_t random = {.data = bytes};
  uv_work_t work = {0};

  await("no bytes", uv_random(main_loop, &random, bytes, 0, 0, print_random));
  await("flags", uv_random(main_loop, &random, bytes, 1, 1, print_random));
  await("too many",
        uv_random(main_loop, &random, bytes, 1U << 31, 1, print_random));
  await("random", uv_random(main_loop, &random, bytes, 32, 0, print_random));
  await("at once", uv_random(NULL, NULL, bytes, 32, 0, NULL));

  await("no work", uv_queue_work(main_loop, &work, NULL, print_work));
  await("work", uv_queue_work(main_loop, &work, mark_worked, print_work));
  work.data = NULL;
  await("no answer", uv_queue_work(main_loop, &work, mark_worked, NULL));
  printf("ran %d\n", work.data == &work);
  await("cancel after the end", uv_cancel((uv_req_t*) &work));
}

static uv_sem_t work_started;
static uv_work_t work_blocker;
static uv_file pipe_ends[2];

static void wait_for_gate(uv_work_t* req) {
  (void) req;
  uv_sem_post(&work_started);
  uv_sem_wait(&gate);
}

static void ignore_addrinfo(uv_getaddrinfo_t* req,
                            int status,
                            struct addrinfo* list) {
  (void) req;
  MUST(status == UV_EAI_NONAME && list == NULL);
}

/* Each pool has one thread, so whatever is submitted after this waits. */
static void block_pools(void) {
  static uv_getaddrinfo_t lookup;
  static uv_fs_t read;
  static char byte;
  const uv_buf_t buf = uv_buf_init(&byte, 1);

  MUST(uv_sem_init(&gate, 0) == 0 && uv_sem_init(&work_started, 0) == 0);
  MUST(uv_pipe(pipe_ends, 0, 0) == 0);
  MUST(uv_queue_work(main_loop, &work_blocker, wait_for_gate, NULL) == 0);
  uv_sem_wait(&work_started);
  MUST(uv_fs_read(
           main_loop, &read, pipe_ends[0], &buf, 1, -1, uv_fs_req_cleanup) ==
       0);
  if (block_separate_lookups != NULL)
    block_separate_lookups(&gate);
  MUST(uv_getaddrinfo(main_loop,
                      &lookup,
                      ignore_addrinfo,
                      BLOCKING_HOST,
                      NULL,
                      UNKNOWN_NAMES) == 0);
}

static void unblock_pools(void) {
  const uv_buf_t byte = uv_buf_init("x", 1);
  uv_fs_t req;

  uv_sem_post(&gate);
  uv_sem_post(&gate);
  MUST(uv_fs_write(NULL, &req, pipe_ends[1], &byte, 1, -1, NULL) == 1);
  uv_fs_req_cleanup(&req);
}

/* The callback must come while the pool is still blocked. */
static void cancel(void* req, int status) {
  int before = callbacks + fs_callbacks;

  MUST(status == 0);
  expire_lent();
  /* The pause only gives a pool that is not blocked the time to show it. */
  uv_sleep(5);
  status = uv_cancel(req);
  printf("cancel: %s\n", outcome(status));
  printf("again: %s\n", outcome(uv_cancel(req)));
  MUST(status == 0 && callbacks + fs_callbacks == before);
  while (callbacks + fs_callbacks == before)
    uv_run(main_loop, UV_RUN_ONCE);
}

static void cancel_fs(uv_fs_t* req, int status) {
  cancel(req, status);
}

static void cancel_readdir(void) {
  uv_dirent_t entry;
  uv_dir_t* dir;
  uv_fs_t req = {0};

  MUST(uv_fs_opendir(NULL, &req, ".", NULL) == 0);
  dir = req.ptr;
  dir->dirents = &entry;
  dir->nentries = 1;
  cancel(&req, uv_fs_readdir(main_loop, &req, dir, print_fs));
  MUST(uv_fs_closedir(NULL, &req, dir, NULL) == 0);
}

void scenario_cancel(void) {
  char bytes[32] = "";
  uv_random_t random = {.data = bytes};
  uv_getaddrinfo_t lookup;
  uv_getnameinfo_t naming;
  uv_work_t work = {0};
  uv_write_t other = {.type = UV_WRITE};
  struct sockaddr_in ip4;
  uv_fs_t survivor = {0};

  MUST(uv_ip4_addr("127.0.0.1", 81, &ip4) == 0);
  block_pools();
  MUST(uv_fs_symlink(
           main_loop, &survivor, lend_text("a"), lend_text("b"), 0, print_fs) ==
       0);

  submit_every_fs_call(cancel_fs);
  cancel_readdir();
  cancel(&lookup,
         uv_getaddrinfo(
             main_loop, &lookup, print_addrinfo, "localhost", NULL, NULL));
  cancel(&naming,
         uv_getnameinfo(main_loop,
                        &naming,
                        print_nameinfo,
                        (struct sockaddr*) &ip4,
                        NI_NUMERICHOST));
  cancel(&random, uv_random(main_loop, &random, bytes, 32, 0, print_random));
  cancel(&work, uv_queue_work(main_loop, &work, mark_worked, print_work));
  printf("running: %s\n", outcome(uv_cancel((uv_req_t*) &work_blocker)));
  printf("another kind: %s\n", outcome(uv_cancel((uv_req_t*) &other)));

  unblock_pools();
  drain();
  printf("ended: %s\n", outcome(uv_cancel((uv_req_t*) &survivor)));
}
