/* Checking a trace with jq, a JSON parser that is not ours. A query can use
 *
 *   spans               the array of all that happened on a thread
 *   named("x")          those of that name; one("x") insists on exactly one
 *   thread              a span's thread's name
 *   ns(.ts), end_ns     a time, and a span's end, as whole nanoseconds
 *   well_formed         spans nest, and each arrow and wait has both its ends
 */
#ifndef TEST_SUPPORT_TRACE_H
#define TEST_SUPPORT_TRACE_H

#include "support/test.h"

/* Each value that `query` gives for the text must be true, and there must be
 * one. The text must be well formed. */
#define REQUIRE_JSON(text, query) require_json(__FILE__, __LINE__, text, query)
/* The same for what the recorder holds now. */
#define REQUIRE_TRACE(query) require_trace(__FILE__, __LINE__, query)

void require_json(const char* file,
                  int line,
                  const char* text,
                  const char* query);
void require_trace(const char* file, int line, const char* query);

#endif
