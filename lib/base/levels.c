#include "base/levels.h"

#include "base/time.h"

enum { PICKS_PER_OVERDUE_PICK = 4 };

const uvs__max_wait_t uvs__default_max_wait = {{5000, 500, 100, 10}};

unsigned uvs__levels_arbitrate(uvs__ageing_t* ageing,
                               const uvs__max_wait_t* max_wait,
                               unsigned levels,
                               uint64_t now) {
  uint32_t now_ms = (uint32_t) (now / UVS__MS); /* differences survive a wrap */
  unsigned top = uvs__levels_top(levels);
  unsigned lower = levels & ~UVS__LEVEL_BIT(top);
  unsigned overdue = 0;

  for (unsigned level = 0; level < top; level++) {
    if (!(lower & ageing->passed_over & UVS__LEVEL_BIT(level)))
      ageing->since_ms[level] = now_ms;
    else if (now_ms - ageing->since_ms[level] > max_wait->ms[level])
      overdue |= UVS__LEVEL_BIT(level);
  }
  ageing->passed_over = (uint8_t) lower;

  if (overdue == 0 || ageing->picks++ % PICKS_PER_OVERDUE_PICK != 0)
    return top;

  do
    ageing->last_overdue = (uint8_t) ((ageing->last_overdue + 1) % UVS__LEVELS);
  while (!(overdue & UVS__LEVEL_BIT(ageing->last_overdue)));
  return ageing->last_overdue;
}
