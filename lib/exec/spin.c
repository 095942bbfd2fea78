#include "exec/spin.h"

#include <uv.h>

#include "base/time.h"
#include "os/cpu.h"

enum { LOOKS_PER_CLOCK_READ = 8, LONGEST_SKIP = 31 };

enum { LINGER_NS_PER_JOB = 150, LONGEST_LINGER_NS = 16000 };

void uvs__spin_linger(uvs__spin_t* spin) {
  uint64_t length = uvs__earlier((uint64_t) spin->batch * LINGER_NS_PER_JOB,
                                 LONGEST_LINGER_NS);
  uint64_t until = spin->lingered_until + length;

  spin->batch = 0;
  while ((spin->lingered_until = uv_hrtime()) < until)
    uvs__cpu_relax();
}

bool uvs__spin_worthwhile(uvs__spin_t* spin) {
  if (spin->skip == 0)
    return spin->limit != 0;

  spin->skip--;
  return false;
}

bool uvs__spin_for_work(uvs__spin_t* spin, uvs__stage_t* stage) {
  uint64_t deadline = 0;
  uint64_t now;

  do {
    for (int i = 0; i < LOOKS_PER_CLOCK_READ; i++) {
      uvs__cpu_relax();
      if (stage->has_work(stage)) {
        spin->penalty = 0;
        return true;
      }
    }

    now = uv_hrtime();
    if (deadline == 0)
      deadline = now + spin->limit;
  } while (now < deadline);

  spin->skip = spin->penalty;
  if (spin->penalty < LONGEST_SKIP)
    spin->penalty = 2 * spin->penalty + 1;
  return false;
}
