/* Every option that is refused is named in an event, with its value. */
#include <string.h>

#include "support/fixture.h"

static uv_loop_t other_loop;

static const struct {
  uvs_options_t options;
  const char* field;
  const char* value;
  const char* remedy; /* what any remedy would have to mention, if anything */
} refused[] = {
    {{.threads = -7}, "threads", "-7", "1024"},
    {{.threads = 1025, .flags = UVS_BLOCKING}, "threads", "1025", "1024"},
    {{.max_threads = -7}, "max_threads", "-7", NULL},
    {{.max_threads = 1025, .flags = UVS_BLOCKING},
     "max_threads",
     "1025",
     "1024"},
    {{.threads = 37, .max_threads = 29, .flags = UVS_BLOCKING},
     "max_threads",
     "29",
     "37"},
    {{.keep_alive_ms = -7}, "keep_alive_ms", "-7", "UVS_OFF"},
    {{.stack_size = SIZE_MAX},
     "stack_size",
     SIZE_MAX == UINT32_MAX ? "4294967295" : "18446744073709551615",
     NULL},
    {{.nice = -21}, "nice", "-21", "-20"},
    {{.nice = 23}, "nice", "23", "19"},
    {{.spin_us = -7}, "spin_us", "-7", "UVS_OFF"},
    {{.queue_capacity = -7}, "queue_capacity", "-7", "UVS_OFF"},
    {{.full_policy = 77}, "full_policy", "77", "UVS_FULL_"},
    {{.full_policy = -7}, "full_policy", "-7", "UVS_FULL_"},
    {{.max_wait_ms.critical = -7}, "max_wait_ms.critical", "-7", "UVS_OFF"},
    {{.max_wait_ms.high = -7}, "max_wait_ms.high", "-7", "UVS_OFF"},
    {{.max_wait_ms.normal = -7}, "max_wait_ms.normal", "-7", "UVS_OFF"},
    {{.max_wait_ms.low = -7}, "max_wait_ms.low", "-7", "UVS_OFF"},
    {{.watchdog_interval_ms = -7}, "watchdog_interval_ms", "-7", "UVS_OFF"},
    {{.task_timeout_ms = -1}, "task_timeout_ms", "-1", NULL},
    {{.deadlock_confirm_ticks = -1}, "deadlock_confirm_ticks", "-1", NULL},
    {{.host_timeout_ms = -7}, "host_timeout_ms", "-7", "UVS_OFF"},
    {{.restart_policy = 77}, "restart_policy", "77", "UVS_RESTART_"},
    {{.give_up_ms = -7}, "give_up_ms", "-7", "UVS_OFF"},
    {{.flags = 0x40000000}, "flags", "0x40000000", NULL},
    {{.flags = UVS_OWN_HOST, .host = &other_loop},
     "host",
     "UVS_OWN_HOST",
     NULL},
    {{.reserved[11] = &other_loop}, "reserved", "11", NULL},
};

static void require_mention(const char* message, const char* text) {
  ck_assert_msg(strstr(message, text), "no %s in: %s", text, message);
}

static void record_with_data(const uvs_event_t* event, void* data) {
  REQUIRE(data == &other_loop);
  record_event(event, data);
}

TEST_EACH(the_event_has_the_field_the_value_and_the_remedy, COUNT_OF(refused)) {
  uvs_options_t options = refused[_i].options;
  recorded_event_t event;
  uvs_sched_t* sched;

  options.name = _i % 2 ? "mine" : NULL;
  options.on_event = record_with_data;
  options.data = &other_loop;
  REQUIRE_EQ(uvs_sched_create(&sched, &options), UV_EINVAL);

  event = recorded(UVS_EVENT_BAD_OPTION);
  REQUIRE_EQ(event.count, 1);
  REQUIRE_EQ(event.level, UVS_LEVEL_ERROR);
  REQUIRE_EQ(event.thread, -1);
  ck_assert_str_eq(event.sched_name, _i % 2 ? "mine" : "isolated");
  require_mention(event.message, refused[_i].field);
  require_mention(event.message, refused[_i].value);
  if (refused[_i].remedy != NULL)
    require_mention(event.message, refused[_i].remedy);
}

TEST(with_no_on_event_it_is_just_refused) {
  uvs_sched_t* sched;

  for (int i = 0; i < COUNT_OF(refused); i++)
    REQUIRE_EQ(uvs_sched_create(&sched, &refused[i].options), UV_EINVAL);
}

static int cycle(uvs_cycle_t* current, void* data) {
  (void) current;
  (void) data;
  return 0;
}

static const struct {
  uvs_service_options_t options;
  const char* message;
} refused_by_services[] = {
    {{.cycle = NULL}, "cycle is NULL; set"},
    {{.cycle = cycle, .queue_capacity = 1}, "on_drop is NULL; set"},
    {{.cycle = cycle, .consumers = 1025},
     "consumers is 1025; use a value from 0 to 1024"},
    {{.cycle = cycle, .priority = 9},
     "priority is 9; use a value from -1 to 2"},
    {{.cycle = cycle, .pace.min_share = 101}, "pace.min_share is 101; use"},
    {{.cycle = cycle, .reserved[1] = &other_loop}, "reserved[1] is"},
};

TEST_EACH(a_service_tells_its_scheduler, COUNT_OF(refused_by_services)) {
  uvs_service_options_t options = refused_by_services[_i].options;
  uvs_service_t* service;

  fixture_start((uvs_options_t){.threads = 1});
  options.executor = fx.pool;
  REQUIRE_EQ(uvs_service_create(&service, &options), UV_EINVAL);
  REQUIRE_EQ(recorded(UVS_EVENT_BAD_OPTION).count, 1);
  require_mention(recorded(UVS_EVENT_BAD_OPTION).message,
                  refused_by_services[_i].message);
  fixture_finish();
}

TEST(accepted_options_raise_none) {
  fixture_start((uvs_options_t){.threads = 1,
                                .keep_alive_ms = UVS_OFF,
                                .queue_capacity = UVS_OFF,
                                .flags = UVS_INHERIT_SIGNALS});
  fixture_finish();
  REQUIRE_EQ(recorded(UVS_EVENT_BAD_OPTION).count, 0);
}
