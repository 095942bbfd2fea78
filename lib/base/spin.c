#include "base/spin.h"

#include "base/time.h"
#include "os/compiler.h"

enum { LOOKS_PER_CLOCK_READ = 8, LONGEST_SKIP = 31 };

enum {
  SHORTEST_LINGER_NS = 1500,
  LINGER_NS_PER_JOB = 30,
  LONGEST_LINGER_NS = 16000
};

void uvs__spin_linger(uvs__spin_t* spin) {
  uint64_t length = uvs__earlier(
      SHORTEST_LINGER_NS + (uint64_t) spin->batch * LINGER_NS_PER_JOB,
      LONGEST_LINGER_NS);
  uint64_t until = spin->lingered_until + length;

  spin->batch = 0;
  while ((spin->lingered_until = uvs__now()) < until)
    uvs__cpu_relax();
}

bool uvs__spin_worthwhile(uvs__spin_t* spin) {
  spin->batch = 0;
  if (spin->skip == 0)
    return spin->limit != 0;

  spin->skip--;
  return false;
}

uvs__spin_result_t uvs__spin_for_work(uvs__spin_t* spin,
                                      bool (*has_work)(void* arg),
                                      void* arg,
                                      uint64_t until) {
  uint64_t deadline = spin->deadline;

  spin->deadline = 0;
  for (;;) {
    uint64_t now;

    for (int i = 0; i < LOOKS_PER_CLOCK_READ; i++) {
      uvs__cpu_relax();
      if (has_work(arg)) {
        spin->penalty = 0;
        return UVS__SPIN_FOUND;
      }
    }

    now = uvs__now();
    if (deadline == 0)
      deadline = now + spin->limit;
    if (now >= deadline)
      break;
    if (now >= until) {
      spin->deadline = deadline;
      return UVS__SPIN_INTERRUPTED;
    }
  }

  spin->skip = spin->penalty;
  if (spin->penalty < LONGEST_SKIP)
    spin->penalty = 2 * spin->penalty + 1;
  return UVS__SPIN_FAILED;
}
