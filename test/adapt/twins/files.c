/* The scenarios of uv_fs_*(). */
#include <fcntl.h>
#include <sys/stat.h>

#include "adapt/calls.h"
#include "script.h"

#if HAS_POSIX
#include <unistd.h>
#else
#define getuid() 0
#define getgid() 0
#endif

enum { NO_FILE = 987, MANY_BUFS = 9 };

int fs_callbacks;

static uv_fs_t req;
static ssize_t last_result;
static void* last_ptr;

static void print_stat(const uv_stat_t* info) {
  printf(" mode %o links %d", (unsigned) info->st_mode, (int) info->st_nlink);
  if ((info->st_mode & S_IFMT) != S_IFDIR)
    printf(" size %d", (int) info->st_size);
  /* Only the times that the scenario has set are the same in every run. */
  if (info->st_atim.tv_sec < 100000)
    printf(" atime %ld", info->st_atim.tv_sec);
  if (info->st_mtim.tv_sec < 100000)
    printf(" mtime %ld.%09ld", info->st_mtim.tv_sec, info->st_mtim.tv_nsec);
}

static void print_ptr(uv_fs_t* done) {
  const uv_dir_t* dir = done->ptr;
  uv_dirent_t entry;

  switch (done->fs_type) {
    case UV_FS_STAT:
    case UV_FS_LSTAT:
    case UV_FS_FSTAT:
      MUST(done->ptr == uv_fs_get_statbuf(done));
      print_stat(done->ptr);
      break;
    case UV_FS_STATFS:
      printf(" block %d", (int) ((uv_statfs_t*) done->ptr)->f_bsize);
      break;
    case UV_FS_READLINK:
      printf(" target %s", (char*) done->ptr);
      break;
    case UV_FS_REALPATH:
      printf(" ends in %s", strrchr(done->ptr, HAS_POSIX ? '/' : '\\'));
      break;
    case UV_FS_SCANDIR:
      /* The cleanup must free the entries that are left. */
      for (int i = 0; i < 2 && uv_fs_scandir_next(done, &entry) == 0; i++)
        printf(" %s:%d", entry.name, entry.type);
      break;
    case UV_FS_READDIR:
      for (int i = 0; i < done->result; i++)
        printf(" %s:%d", dir->dirents[i].name, dir->dirents[i].type);
      break;
    default:
      break;
  }
}

static int exists(const char* path) {
  uv_fs_t access;
  int err = uv_fs_access(NULL, &access, path, F_OK, NULL);

  uv_fs_req_cleanup(&access);
  return err == 0;
}

void print_fs(uv_fs_t* done) {
  uv_fs_type type = uv_fs_get_type(done);
  const char* path = uv_fs_get_path(done);
  ssize_t result = uv_fs_get_result(done);
  int is_temporary = type == UV_FS_MKDTEMP || type == UV_FS_MKSTEMP;
  int is_descriptor = type == UV_FS_OPEN || type == UV_FS_MKSTEMP;

  MUST(done->type == UV_FS && done->loop == main_loop && done->cb == print_fs);
  printf("  type %d: %s", type, outcome(result));
  if (result >= 0 && !is_descriptor)
    printf(" %d", (int) result);
  if (is_temporary && path[0] != '\0')
    printf(" path %.3s exists %d", path, exists(path));
  else
    printf(" path %s", path != NULL ? path : "none");
#if HAS_POSIX
  if (done->new_path != NULL)
    printf(" new_path %s", done->new_path);
  if (type == UV_FS_CLOSE)
    printf(" file %d", done->file == NO_FILE);
#endif
  printf(" system error %d", result < 0 ? uv_fs_get_system_error(done) : 0);
  printf(" ptr %d data %d", done->ptr != NULL, done->data == &fs_callbacks);
  if (result >= 0 && done->ptr != NULL)
    print_ptr(done);
  printf("\n");

  last_result = result;
  last_ptr = done->ptr;
  fs_callbacks++;
  uv_fs_req_cleanup(done);
  MUST(done->path == NULL && done->ptr == NULL);
}

/* libuv does not ask for a request to be initialised. */
static uv_fs_t* soiled(uv_fs_t* request) {
  memset(request, 0xA5, sizeof(*request));
  request->data = &fs_callbacks;
  return request;
}

static ssize_t await_fs(const char* call, int status) {
  int before = fs_callbacks;

  printf("%s: %s\n", call, outcome(status));
  if (status != 0)
    uv_fs_req_cleanup(&req);
  drain();
  MUST(fs_callbacks == before + (status == 0));
  return last_result;
}

#define FS(name, ...) \
  await_fs(#name, uv_fs_##name(main_loop, soiled(&req), __VA_ARGS__, print_fs))
#define PATH lend_text

static void read_and_write(uv_file file) {
  char text[] = "abcdefghi";
  char input[sizeof(text)] = "";
  uv_buf_t bufs[MANY_BUFS];

  for (int i = 0; i < MANY_BUFS; i++)
    bufs[i] = uv_buf_init(&text[i], 1);
  FS(write, file, lend(bufs, sizeof(bufs)), MANY_BUFS, -1);
  FS(write, file, lend(bufs, sizeof(*bufs)), 1, 4);

  for (int i = 0; i < MANY_BUFS; i++)
    bufs[i] = uv_buf_init(&input[MANY_BUFS - 1 - i], 1);
  FS(read, file, lend(bufs, sizeof(bufs)), MANY_BUFS, 0);
  printf("read %s\n", input);
  FS(read, file, lend(bufs, sizeof(*bufs)), 1, 2);
  printf("read %s\n", input);
  FS(read, file, bufs, 2, -1);
}

void scenario_files(void) {
  uv_file file = (uv_file) FS(open, PATH("a"), O_RDWR | O_CREAT, 0640);
  uv_file copy = (uv_file) FS(mkstemp, PATH("tmp-XXXXXX"));

  read_and_write(file);
  FS(sendfile, copy, file, 2, 5);
  FS(fstat, copy);
  FS(close, copy);
  FS(fsync, file);
  FS(fdatasync, file);
  FS(fstat, file);
  FS(ftruncate, file, INT64_C(1) << 20);
  FS(fchmod, file, 0604);
  FS(fchown, file, getuid(), (uv_gid_t) -1);
  FS(futime, file, 1000, 2000.5);
  FS(fstat, file);
  FS(close, file);

  FS(access, PATH("a"), R_OK);
  FS(access, PATH("a"), X_OK);
  FS(chmod, PATH("a"), 0700);
  FS(chown, PATH("a"), (uv_uid_t) -1, getgid());
  FS(utime, PATH("a"), 3000, 4000.25);
  FS(link, PATH("a"), PATH("hard"));
  FS(symlink, PATH("a"), PATH("soft"), 0);
  FS(stat, PATH("soft"));
  FS(readlink, PATH("soft"));
  FS(realpath, PATH("soft"));
  FS(lchown, PATH("soft"), getuid(), getgid());
  FS(lutime, PATH("soft"), 5000, 6000);
  FS(lstat, PATH("soft"));
  FS(copyfile, PATH("a"), PATH("hard"), UV_FS_COPYFILE_EXCL);
  FS(copyfile, PATH("a"), PATH("bXXXXXX"), 0);
  FS(rename, PATH("bXXXXXX"), PATH("c\xff\n%s"));
  FS(unlink, PATH("c\xff\n%s"));
  FS(stat, PATH("bXXXXXX"));
  FS(statfs, PATH("."));

  /* Without a callback, the result is returned. */
  printf("at once: %s\n", outcome(uv_fs_stat(NULL, &req, "a", NULL)));
  print_stat(&req.statbuf);
  printf("\n");
  uv_fs_req_cleanup(&req);
}

void scenario_directories(void) {
  uv_dirent_t entries[4];
  uv_dir_t* dir;
  long before;

  FS(mkdir, PATH("d"), 0750);
  FS(scandir, PATH("d"), 0);
  FS(mkdir, PATH("d/1"), 0700);

  /* The pool's threads have started, and libuv allocates nothing for them now.
   */
  before = allocated_blocks();
  FS(opendir, PATH("d"));
  dir = last_ptr;
  dir->dirents = NULL;
  FS(readdir, dir);
  dir->dirents = entries;
  dir->nentries = 4;
  FS(readdir, dir);
  FS(readdir, dir);
  FS(closedir, dir);

  FS(symlink, PATH("1"), PATH("d/2"), 0);
  FS(mkdir, PATH("d/3"), 0700);
  FS(scandir, PATH("d"), 0);
  FS(stat, PATH("d"));
  FS(realpath, PATH("d/2"));
  FS(rmdir, PATH("d"));
  FS(rmdir, PATH("d/3"));
  FS(mkdtemp, PATH("tmp-XXXXXX"));
  FS(mkdtemp, PATH("bad"));
  FS(mkstemp, PATH("bad"));
  printf("blocks left: %ld\n", allocated_blocks() - before);
}

void submit_every_fs_call(void (*submitted)(uv_fs_t* request, int status)) {
  static uv_fs_t requests[40];
  static char byte;
  const uv_buf_t buf = uv_buf_init(&byte, 1);
  uv_fs_t* next = requests;

#define SUBMIT(name, ...)                                                   \
  (submitted(next,                                                          \
             uv_fs_##name(main_loop, soiled(next), __VA_ARGS__, print_fs)), \
   next++)

  SUBMIT(access, PATH("no/access"), F_OK);
  SUBMIT(chmod, PATH("no/chmod"), 0);
  SUBMIT(chown, PATH("no/chown"), 0, 0);
  SUBMIT(close, NO_FILE);
  SUBMIT(copyfile, PATH("no/copyfile"), PATH("no/to"), 0);
  SUBMIT(fchmod, NO_FILE, 0);
  SUBMIT(fchown, NO_FILE, 0, 0);
  SUBMIT(fdatasync, NO_FILE);
  SUBMIT(fstat, NO_FILE);
  SUBMIT(fsync, NO_FILE);
  SUBMIT(ftruncate, NO_FILE, 0);
  SUBMIT(futime, NO_FILE, 0, 0);
  SUBMIT(lchown, PATH("no/lchown"), 0, 0);
  SUBMIT(link, PATH(""), PATH(""));
  SUBMIT(lstat, PATH(""));
  SUBMIT(lutime, PATH("no/lutime"), 0, 0);
  SUBMIT(mkdir, PATH("no/mkdir"), 0);
  SUBMIT(mkdtemp, PATH("no/XXXXXX"));
  SUBMIT(mkstemp, PATH("no/XXXXXX"));
  SUBMIT(open, PATH("no/open"), O_RDONLY, 0);
  SUBMIT(opendir, PATH("no/opendir"));
  SUBMIT(read, NO_FILE, &buf, 1, 0);
  SUBMIT(readlink, PATH("no/readlink"));
  SUBMIT(realpath, PATH("no/realpath"));
  SUBMIT(rename, PATH("no/rename"), PATH("no/to"));
  SUBMIT(rmdir, PATH("no/rmdir"));
  SUBMIT(scandir, PATH("no/scandir"), 0);
  /* On Windows, libuv asserts that both files are open. */
  if (HAS_POSIX)
    SUBMIT(sendfile, NO_FILE, NO_FILE, 0, 1);
  SUBMIT(stat, PATH("no/stat"));
  SUBMIT(statfs, PATH("no/statfs"));
  SUBMIT(symlink, PATH("no/symlink"), PATH("no/to"), 0);
  SUBMIT(unlink, PATH("no/unlink"));
  SUBMIT(utime, PATH("no/utime"), 0, 0);
  SUBMIT(write, NO_FILE, &buf, 1, 0);
}

static void await_failure(uv_fs_t* request, int status) {
  MUST(status == 0);
  drain();
  /* On Windows, a change of owner does nothing and succeeds. */
  MUST(request->result < 0 || !HAS_POSIX);
}

void scenario_failures(void) {
  char long_path[5000] = "";

  submit_every_fs_call(await_failure);
  memset(long_path, 'x', sizeof(long_path) - 1);
  FS(stat, PATH(long_path));
}

#define ZEROED(argument) (UVS__FS_TYPE_##argument) 0,
#define WITHOUT_REQUEST(name, TYPE, ...) \
  printf("%s with no request: %s\n",     \
         #name,                          \
         outcome(uv_fs_##name(           \
             main_loop, NULL, UVS__EACH(ZEROED, __VA_ARGS__) callback)));

static void call_each_without_request(uv_fs_cb callback) {
  UVS__FS_CALLS(WITHOUT_REQUEST)
}

void scenario_bad_arguments(void) {
  uv_buf_t buf = uv_buf_init(NULL, 0);
  uv_dirent_t entry;
  uv_dir_t closed = {.dirents = &entry, .nentries = 1};

  FS(stat, PATH("none"));
  FS(read, NO_FILE, NULL, 1, 0);
  FS(read, NO_FILE, &buf, 0, 0);
  FS(write, NO_FILE, NULL, 1, 0);
  FS(write, NO_FILE, &buf, 0, 0);
  FS(copyfile, PATH("a"), PATH("b"), 1 << 20);
  FS(readdir, NULL);
  FS(readdir, &closed);
  FS(closedir, NULL);
  call_each_without_request(print_fs);
  call_each_without_request(NULL);

  fail_next_allocation();
  FS(stat, PATH("."));
  fail_next_allocation();
  FS(rename, PATH("a"), PATH("b"));
  fail_next_allocation();
  FS(mkdtemp, PATH("XXXXXX"));
}
