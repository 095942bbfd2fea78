#include "store.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "shared/program.h"

enum { STEPS_BETWEEN_CHECKS = 1000 };

typedef struct {
  lookup_t lookup;
  query_t query;
} job_t;

static const char schema[] =
    "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT);"
    "CREATE TABLE orders (user, day, cents, PRIMARY KEY (user, day));"
    "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 100)"
    "  INSERT INTO users SELECT i, 'user ' || i FROM n;"
    "INSERT INTO orders"
    "  SELECT a.id, 3 * b.id, a.id * b.id FROM users a, users b;";

static const char* const statements[] = {
    [FIND_NAME] = "SELECT json_quote(name) FROM users WHERE id = ?1 AND ?2",
    [FIND_ORDERS] =
        "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < ?2)"
        "  SELECT json_group_array(json_object('day', i, 'cents', cents))"
        "  FROM n CROSS JOIN orders ON user = ?1 AND day = i"};

static _Thread_local sqlite3* database;

static int should_interrupt(void* unused) {
  (void) unused;
  return uvs_current_cancelled();
}

int store_open(uv_loop_t* loop, int index, void* data) {
  if (sqlite3_open(":memory:", &database) != SQLITE_OK ||
      sqlite3_exec(database, schema, NULL, NULL, NULL) != SQLITE_OK) {
    store_close(loop, index, data);
    return UV_EIO;
  }
  sqlite3_progress_handler(
      database, STEPS_BETWEEN_CHECKS, should_interrupt, NULL);
  return 0;
}

void store_close(uv_loop_t* loop, int index, void* data) {
  (void) loop;
  (void) index;
  (void) data;
  sqlite3_close(database);
}

int store_find(lookup_t lookup, query_t query, char** json) {
  sqlite3_stmt* statement;
  int result =
      sqlite3_prepare_v2(database, statements[lookup], -1, &statement, NULL);

  if (result == SQLITE_OK) {
    sqlite3_bind_int64(statement, 1, query.user);
    sqlite3_bind_int64(statement, 2, query.days);
    result = sqlite3_step(statement);
  }
  if (result == SQLITE_ROW)
    *json =
        allocated(strdup(allocated((void*) sqlite3_column_text(statement, 0))));
  sqlite3_finalize(statement);

  if (result == SQLITE_DONE)
    return UV_ENOENT;
  if (result == SQLITE_INTERRUPT)
    return UV_ECANCELED;
  return result == SQLITE_ROW ? 0 : UV_EIO;
}

static int run_job(uvs_future_t* self, void* arg) {
  const job_t* job = arg;
  char* json = NULL;
  int err = store_find(job->lookup, job->query, &json);

  uvs_future_set_value(self, json, free);
  return err;
}

int store_start(uvs_future_t** future,
                uvs_executor_t* executor,
                lookup_t lookup,
                query_t query) {
  const uvs_future_options_t options = {.label = "lookup", .free_arg = free};
  job_t* job = allocated(malloc(sizeof(*job)));
  int err;

  *job = (job_t){lookup, query};
  err = uvs_future_run_ex(future, executor, run_job, job, &options);
  if (err != 0)
    free(job);
  return err;
}
