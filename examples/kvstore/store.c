#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "shared/program.h"

#define FILE_NAME "kv.db"

/* A page and its header in the log. */
enum { FRAME_BYTES = 4096 + 24 };
/* How long to wait for a lock, which only another program holds for long. */
enum { REQUEST_PATIENCE_MS = 10000, TRIM_PATIENCE_MS = 1000 };

static _Thread_local struct {
  sqlite3* db;
  sqlite3_stmt* get;
} reader;

static struct {
  sqlite3* db;
  sqlite3_stmt *set, *delete;
} writer;

static struct {
  uv_mutex_t mutex;
  sqlite3 *db, *witness;
  sqlite3_stmt *snapshot, *free_pages;
} upkeep;

static _Atomic uint64_t log_bytes;

static void require(sqlite3* db, int result) {
  if (result != SQLITE_OK)
    fail("open", FILE_NAME, sqlite3_errmsg(db));
}

static int execute(sqlite3* db, const char* sql) {
  return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

static sqlite3* open_connection(int patience_ms) {
  const int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  sqlite3* db;
  int result = sqlite3_open_v2(FILE_NAME, &db, flags, NULL);

  require(db, result);
  sqlite3_busy_timeout(db, patience_ms);
  require(db,
          execute(db, "PRAGMA synchronous=FULL; PRAGMA wal_autocheckpoint=0"));
  return db;
}

static sqlite3_stmt* prepare(sqlite3* db, const char* sql) {
  sqlite3_stmt* statement;

  require(db, sqlite3_prepare_v2(db, sql, -1, &statement, NULL));
  return statement;
}

static void close_connection(sqlite3* db) {
  sqlite3_stmt* statement;

  while ((statement = sqlite3_next_stmt(db, NULL)) != NULL)
    sqlite3_finalize(statement);
  sqlite3_close(db);
}

static void bind_bytes(sqlite3_stmt* statement, int index, sds bytes) {
  sqlite3_bind_blob64(statement, index, bytes, sdslen(bytes), SQLITE_STATIC);
}

static int run(sqlite3_stmt* statement) {
  sqlite3_step(statement);
  return sqlite3_reset(statement);
}

/* The lock lasts as long as the process. */
static void enter_directory(const char* dir) {
  int fd;

  if ((mkdir(dir, 0777) != 0 && errno != EEXIST) || chdir(dir) != 0)
    fail("use", dir, strerror(errno));
  fd = open(".", O_RDONLY | O_CLOEXEC);
  if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0)
    fail("use",
         dir,
         errno == EWOULDBLOCK ? "another server has it" : strerror(errno));
}

static int on_commit(void* arg, sqlite3* db, const char* name, int frames) {
  (void) arg;
  (void) db;
  (void) name;
  log_bytes = (uint64_t) frames * FRAME_BYTES;
  return SQLITE_OK;
}

void store_open(const char* dir) {
  enter_directory(dir);
  signal(SIGXFSZ, SIG_IGN); /* A file size limit is one more full disk. */
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* a lock around every malloc */

  /* The first two pragmas work only before the file has a page. */
  writer.db = open_connection(REQUEST_PATIENCE_MS);
  require(writer.db,
          execute(writer.db,
                  "PRAGMA page_size=4096;"
                  "PRAGMA auto_vacuum=INCREMENTAL;"
                  "PRAGMA journal_mode=WAL;"
                  "CREATE TABLE IF NOT EXISTS kv"
                  " (key BLOB PRIMARY KEY NOT NULL, value BLOB NOT NULL)"));
  writer.set = prepare(writer.db,
                       "INSERT INTO kv VALUES (?1, ?2)"
                       " ON CONFLICT (key) DO UPDATE SET value = ?2");
  writer.delete = prepare(writer.db, "DELETE FROM kv WHERE key = ?1");
  sqlite3_wal_hook(writer.db, on_commit, NULL);

  check(uv_mutex_init(&upkeep.mutex), "open", FILE_NAME);
  upkeep.db = open_connection(TRIM_PATIENCE_MS);
  upkeep.free_pages = prepare(upkeep.db, "SELECT * FROM pragma_freelist_count");
  upkeep.witness = open_connection(TRIM_PATIENCE_MS);
  upkeep.snapshot = prepare(upkeep.witness, "SELECT 1 FROM sqlite_master");
}

void store_close(void) {
  close_connection(upkeep.witness);
  close_connection(upkeep.db);
  close_connection(writer.db); /* The last one empties and removes the log. */
  uv_mutex_destroy(&upkeep.mutex);
}

void store_attach_reader(void) {
  reader.db = open_connection(REQUEST_PATIENCE_MS);
  reader.get = prepare(reader.db, "SELECT value FROM kv WHERE key = ?1");
}

void store_detach_reader(void) {
  close_connection(reader.db);
}

int store_get(sds key,
              void (*found)(const void* value, size_t size, void* arg),
              void* arg) {
  bind_bytes(reader.get, 1, key);
  if (sqlite3_step(reader.get) == SQLITE_ROW) {
    const void* value = sqlite3_column_blob(reader.get, 0);
    size_t size = (size_t) sqlite3_column_bytes(reader.get, 0);

    found(size > 0 ? value : "", size, arg);
  }
  return sqlite3_reset(reader.get);
}

int store_begin(void) {
  return execute(writer.db, "BEGIN IMMEDIATE");
}

int store_set(sds key, sds value) {
  bind_bytes(writer.set, 1, key);
  bind_bytes(writer.set, 2, value);
  return run(writer.set);
}

int store_delete(sds key, int* deleted) {
  int result;

  bind_bytes(writer.delete, 1, key);
  result = run(writer.delete);
  *deleted += sqlite3_changes(writer.db);
  return result;
}

int store_end(int result) {
  if (result == SQLITE_OK)
    result = execute(writer.db, "COMMIT");
  if (!sqlite3_get_autocommit(writer.db)) /* Some errors roll back, not all. */
    execute(writer.db, "ROLLBACK");
  return result;
}

uint64_t store_log_bytes(void) {
  return log_bytes;
}

static int checkpoint(int mode) {
  return sqlite3_wal_checkpoint_v2(upkeep.db, "main", mode, NULL, NULL);
}

/* Before SQLite 3.51.3, commits can be lost if the writer rewinds the log just
 * as a checkpoint begins. A read that is open meanwhile rules that out: it
 * either uses the log, which stops the rewind, or the database alone, which
 * stops the checkpoint. */
int store_checkpoint(void) {
  int result;

  uv_mutex_lock(&upkeep.mutex);
  result = sqlite3_step(upkeep.snapshot);
  if (result == SQLITE_ROW)
    result = checkpoint(SQLITE_CHECKPOINT_PASSIVE);
  sqlite3_reset(upkeep.snapshot);
  uv_mutex_unlock(&upkeep.mutex);
  return result;
}

static bool has_free_pages(void) {
  bool found = sqlite3_step(upkeep.free_pages) == SQLITE_ROW &&
               sqlite3_column_int(upkeep.free_pages, 0) > 0;

  sqlite3_reset(upkeep.free_pages);
  return found;
}

int store_trim(bool* more_to_free) {
  int vacuumed, truncated;

  /* The vacuum writes to the log, so it comes first. If it fails for lack of
   * space, truncating is all the more needed. */
  uv_mutex_lock(&upkeep.mutex);
  vacuumed = execute(upkeep.db, "PRAGMA incremental_vacuum(1024)");
  truncated = checkpoint(SQLITE_CHECKPOINT_TRUNCATE);
  if (truncated == SQLITE_OK)
    log_bytes = 0;
  *more_to_free = has_free_pages();
  uv_mutex_unlock(&upkeep.mutex);
  return truncated != SQLITE_OK ? truncated : vacuumed;
}
