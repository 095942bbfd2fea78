/* The timing wheel on a virtual clock. */
#include "base/wheel.h"

#include <string.h>

#include "support/test.h"

#define TICK ((uint64_t) UVS__WHEEL_TICK_NS)
#define YEAR (TICK * 1000 * 3600 * 24 * 365)

enum { ALARMS = 200, STEPS = 5000, SEEDS = 40 };

static uvs__wheel_t wheel;

static uint64_t tick_of(const uvs__alarm_t* alarm) {
  return alarm->deadline == 0 ? 0 : (alarm->deadline - 1) / TICK + 1;
}

static void add(uvs__alarm_t* alarm, uint64_t deadline) {
  alarm->deadline = deadline;
  uvs__wheel_add(&wheel, alarm);
}

/* Sleeps as a loop would, from one uvs__wheel_next() to the next, until `alarm`
 * fires. Each wake must bring it at least one level down. */
static uint64_t sleep_until_fired(const uvs__alarm_t* alarm) {
  for (int wakes = 0; wakes < UVS__WHEEL_LEVELS; wakes++) {
    uint64_t now = uvs__wheel_next(&wheel);
    const uvs__alarm_t* fired;

    REQUIRE(uvs__wheel_pop(&wheel, now - 1) == NULL);
    fired = uvs__wheel_pop(&wheel, now);
    if (fired == alarm)
      return now;
    REQUIRE(fired == NULL);
  }

  test_fail(__FILE__, __LINE__, "more wakes than levels");
}

TEST(an_empty_wheel_needs_no_wake) {
  uvs__alarm_t alarm;

  uvs__wheel_init(&wheel, YEAR);
  REQUIRE(uvs__wheel_next(&wheel) == UINT64_MAX);
  add(&alarm, 2 * YEAR);
  uvs__wheel_remove(&wheel, &alarm);
  REQUIRE(uvs__wheel_next(&wheel) == UINT64_MAX);
  REQUIRE(uvs__wheel_pop(&wheel, 3 * YEAR) == NULL);
}

TEST(a_deadline_is_rounded_up) {
  uvs__alarm_t reached;
  uvs__alarm_t ahead;

  uvs__wheel_init(&wheel, 5 * TICK + 2);
  add(&ahead, 5 * TICK + 1);
  add(&reached, 5 * TICK);
  REQUIRE_EQ(uvs__wheel_next(&wheel), 0);
  REQUIRE(uvs__wheel_pop(&wheel, 0) == &reached);
  REQUIRE_EQ(sleep_until_fired(&ahead), 6 * TICK);
}

TEST(the_largest_deadline_never_fires_and_delays_no_other) {
  uvs__alarm_t never;
  uvs__alarm_t nearby;
  uvs__alarm_t last;

  uvs__wheel_init(&wheel, YEAR);
  add(&never, UINT64_MAX);
  add(&last, UINT64_MAX / TICK * TICK);
  add(&nearby, YEAR + TICK);
  REQUIRE_EQ(sleep_until_fired(&nearby), YEAR + TICK);
  REQUIRE(sleep_until_fired(&last) == last.deadline);
  REQUIRE(uvs__wheel_pop(&wheel, UINT64_MAX) == NULL);
  REQUIRE(uvs__wheel_next(&wheel) == UINT64_MAX);
  REQUIRE(uvs__linked(&never.link));
}

TEST(ten_years_end_within_a_tick) {
  const uint64_t start = 123456789012345;
  uvs__alarm_t alarm;

  uvs__wheel_init(&wheel, start);
  add(&alarm, start + 10 * YEAR);
  REQUIRE(sleep_until_fired(&alarm) - alarm.deadline < TICK);
}

TEST(level_boundaries_fire_on_their_own_tick) {
  uvs__alarm_t alarms[UVS__WHEEL_LEVELS - 1][3];

  uvs__wheel_init(&wheel, 0);
  for (int level = COUNT_OF(alarms); level > 0; level--) {
    uint64_t boundary = TICK << (level * UVS__WHEEL_SLOT_BITS);

    add(&alarms[level - 1][2], boundary + TICK);
    add(&alarms[level - 1][1], boundary);
    add(&alarms[level - 1][0], boundary - TICK);
  }

  for (int i = 0; i < COUNT_OF(alarms); i++)
    for (int j = 0; j < 3; j++)
      REQUIRE_EQ(sleep_until_fired(&alarms[i][j]), alarms[i][j].deadline);
}

/* The model: an array sorted by tick, then by the order added. */
static struct {
  uint64_t tick;
  int count;
  uvs__alarm_t* sorted[ALARMS];
} model;

static int seed;
static int step;
static uint64_t random_state;

#define EXPECT(condition)                                           \
  do {                                                              \
    if (!(condition))                                               \
      ck_abort_msg("seed %d, step %d: %s", seed, step, #condition); \
  } while (0)

static uint64_t random_bits(unsigned count) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return count == 0 ? 0 : random_state >> (64 - count);
}

/* Every order of magnitude up to 2^max_bits ns is as likely as any other. */
static uint64_t random_span(unsigned max_bits) {
  return random_bits((unsigned) random_bits(16) % (max_bits + 1));
}

static uint64_t later(uint64_t time, uint64_t span) {
  return span > UINT64_MAX - time ? UINT64_MAX : time + span;
}

static void model_add(uvs__alarm_t* alarm) {
  uint64_t tick = tick_of(alarm) > model.tick ? tick_of(alarm) : model.tick;
  int i = model.count++;

  for (; i > 0 && tick_of(model.sorted[i - 1]) > tick; i--)
    model.sorted[i] = model.sorted[i - 1];
  model.sorted[i] = alarm;
}

static void model_remove(const uvs__alarm_t* alarm) {
  int kept = 0;

  for (int i = 0; i < model.count; i++)
    if (model.sorted[i] != alarm)
      model.sorted[kept++] = model.sorted[i];
  EXPECT(kept == model.count - 1);
  EXPECT(!uvs__linked(&alarm->link));
  model.count = kept;
}

static uvs__alarm_t* model_due(void) {
  if (model.count == 0 || tick_of(model.sorted[0]) > model.tick)
    return NULL;
  return model.sorted[0];
}

/* Returns how many alarms the list holds. */
static int check_list(const uvs__list_t* list, uint64_t first, uint64_t last) {
  int count = 0;

  for (uvs__link_t* at = list->head; at; at = uvs__list_next(list, at)) {
    uint64_t tick = tick_of(UVS__CONTAINER_OF(at, uvs__alarm_t, link));

    EXPECT(at->next->prev == at);
    EXPECT(tick >= first && tick <= last);
    count++;
  }

  return count;
}

static void check_invariants(void) {
  int count = check_list(&wheel.due, 0, wheel.tick);
  uint64_t next = uvs__wheel_next(&wheel);
  uint64_t width = 1;

  for (int level = 0; level < UVS__WHEEL_LEVELS; level++) {
    uint64_t start = wheel.tick - wheel.tick % (width * UVS__WHEEL_SLOTS);

    for (int slot = 0; slot < UVS__WHEEL_SLOTS; slot++, start += width) {
      int held =
          check_list(&wheel.slots[level][slot], start, start + width - 1);

      EXPECT((held > 0) == ((wheel.occupied[level] >> slot & 1) != 0));
      EXPECT(held == 0 || start > wheel.tick);
      count += held;
    }
    width *= UVS__WHEEL_SLOTS;
  }

  EXPECT(wheel.tick == model.tick);
  EXPECT(count == model.count);
  if (model.count == 0)
    EXPECT(next == UINT64_MAX);
  else if (model_due() != NULL)
    EXPECT(next == 0);
  else
    EXPECT(next > model.tick * TICK && next / TICK <= tick_of(model.sorted[0]));
}

static uint64_t random_deadline(uint64_t now) {
  switch (random_bits(3)) {
    case 0:
      return now - random_span(30) % now;
    case 1:
    case 2:
      if (model.count == 0)
        return UINT64_MAX;
      return model.sorted[random_bits(16) % (unsigned) model.count]->deadline;
    case 3:
      return later(now, random_span(64));
    default:
      return later(now, random_span(40));
  }
}

static void pop_both(uint64_t now, uint64_t most) {
  if (now / TICK > model.tick)
    model.tick = now / TICK;

  for (uint64_t i = 0; i <= most; i++) {
    uvs__alarm_t* alarm = uvs__wheel_pop(&wheel, now);

    EXPECT(alarm == model_due());
    if (alarm == NULL)
      return;
    model_remove(alarm);
  }
}

TEST_EACH(agrees_with_a_sorted_list, SEEDS) {
  static uvs__alarm_t alarms[ALARMS];
  const unsigned stride_bits = 22 + (unsigned) _i;
  uint64_t now;

  seed = _i;
  random_state = (uint64_t) seed;
  now = 1 + random_span(62);
  memset(alarms, 0, sizeof(alarms));
  model.tick = now / TICK;
  model.count = 0;
  uvs__wheel_init(&wheel, now);

  for (step = 0; step < STEPS; step++) {
    uvs__alarm_t* alarm = &alarms[random_bits(16) % ALARMS];
    uint64_t action = random_bits(4);

    if (action == 0) {
      pop_both(now - random_span(30) % now, 0);
    } else if (action < 4) {
      now = later(now, random_span(stride_bits));
      pop_both(now, random_span(6));
    } else if (uvs__linked(&alarm->link)) {
      uvs__wheel_remove(&wheel, alarm);
      model_remove(alarm);
    } else {
      add(alarm, random_deadline(now));
      model_add(alarm);
    }
    check_invariants();
  }

  pop_both(UINT64_MAX, ALARMS);
  check_invariants();
}
