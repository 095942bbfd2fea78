#include "support/trace.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uvsched.h>

#include "support/process.h"
#include "support/system.h"

static const char prelude[] =
    ".traceEvents as $all |"
    "def spans: $all | map(select(.ph == \"X\"));"
    "def named($name): spans | map(select(.name == $name)) | sort_by(.ts);"
    "def one($name): named($name) |"
    "  if length == 1 then .[0] else error(\"\\(length) of \\($name)\") end;"
    "def threads: $all | map(select(.name == \"thread_name\"));"
    "def thread: .tid as $id | threads[] | select(.tid == $id).args.name;"
    "def ns(time): time * 1000 | round;"
    "def end_ns: ns(.ts) + ns(.dur);"
    "def nested: reduce sort_by(.ts)[] as $span ([];"
    "  map(select(. > ns($span.ts))) |"
    "  if all(. >= ($span | end_ns)) then . + [$span | end_ns]"
    "  else error(\"overlap: \\($span)\") end) | true;"
    "def chained: sort_by(.ts) | length > 1 and"
    "  (.[:-1] | all(.flow_out)) and (.[-1].flow_out | not) and"
    "  (.[1:] | all(.flow_in)) and (.[0].flow_in | not) or error(tojson);"
    "def well_formed: (spans | all(.ts >= 0 and .dur >= 0 and .ts + .dur < "
    "1e9)) and"
    "  (spans | group_by(.tid) | all(nested)) and"
    "  (spans | map(select(.bind_id)) | group_by(.bind_id) | all(chained)) and"
    "  ($all | map(select(.id2)) | group_by(.id2) |"
    "   all(map(.ph) == [\"b\", \"e\"] and .[0].ts < .[1].ts));";

PRINTF(2, 3) static void write_file(const char* path, const char* format, ...) {
  FILE* file = fopen(path, "wb");
  va_list args;

  REQUIRE(file != NULL);
  va_start(args, format);
  REQUIRE(vfprintf(file, format, args) >= 0);
  va_end(args);
  REQUIRE_OK(fclose(file));
}

void require_json(const char* file,
                  int line,
                  const char* text,
                  const char* query) {
  enum { TIMEOUT_S = 60 };
  char* jq[] = {"jq", "-e", "-f", "query", "trace", NULL};
  int64_t status;

  enter_temporary_directory();
  write_file("trace", "%s", text);
  write_file("query",
             "%s [well_formed, (%s)] | length > 1 and all(. == true) or "
             "error(tojson)",
             prelude,
             query);
  status = run_program(jq, -1, -1, TIMEOUT_S);
  leave_temporary_directory();

  if (status != 0 || text[0] == '\0') {
    fprintf(stderr, "%.4000s\n", text);
    test_fail(file, line, query);
  }
}

void require_trace(const char* file, int line, const char* query) {
  uv_buf_t text;

  REQUIRE_OK(uvs_trace_json(&text));
  REQUIRE_EQ(text.len, strlen(text.base));
  require_json(file, line, text.base, query);
  uvs_free(text.base);
}
