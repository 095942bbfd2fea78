/* What the whole process has taken from glibc's allocator. */
#pragma once

#include <cstdint>

namespace heap {

int64_t bytes();

/* Off until asked for, so that no timed workload pays for it. */
void start_counting();
int64_t allocations();

} // namespace heap
