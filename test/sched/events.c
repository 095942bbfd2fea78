/* The warnings of create, and how events are delivered. */
#include <stdio.h>
#include <string.h>

#include "support/fixture.h"

static uvs_sched_t* create(uvs_options_t options) {
  uvs_sched_t* sched;

  options.host = fx.loop;
  REQUIRE_OK(uvs_sched_create(&sched, &options));
  return sched;
}

static void close_and_run(uvs_sched_t* sched) {
  REQUIRE_OK(uvs_sched_close(sched, UVS_FOREVER, NULL, NULL));
  REQUIRE_OK(uv_run(fx.loop, UV_RUN_DEFAULT));
}

TEST(a_fifth_live_scheduler_warns_and_the_shared_one_does_not_count) {
  const uvs_options_t options = {.name = "one of many",
                                 .on_event = record_event};
  uvs_sched_t* scheds[5];
  uvs_sched_t* shared;
  recorded_event_t event;

  fixture_start_loop();
  REQUIRE_OK(uvs_shared_acquire(&shared));
  for (int i = 0; i < 4; i++)
    scheds[i] = create(options);
  close_and_run(scheds[0]);
  scheds[0] = create(options);
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_INSTANCES).count, 0);

  scheds[4] = create(options);
  event = recorded(UVS_EVENT_MANY_INSTANCES);
  REQUIRE(event.count == 1 && event.level == UVS_LEVEL_WARN &&
          event.thread == -1);
  ck_assert_str_eq(event.sched_name, "one of many");
  ck_assert_str_ne(event.message, "");

  for (int i = 0; i < 5; i++)
    close_and_run(scheds[i]);
  fixture_finish();
  uvs_shared_release();
  REQUIRE_OK(uv_run(uv_default_loop(), UV_RUN_DEFAULT));
  REQUIRE_OK(uv_loop_close(uv_default_loop()));
}

static int warnings_for(uvs_options_t options) {
  int before = recorded(UVS_EVENT_MANY_THREADS).count;

  options.on_event = record_event;
  close_and_run(create(options));
  return recorded(UVS_EVENT_MANY_THREADS).count - before;
}

TEST(threads_above_half_the_cpus_warn_unless_they_block) {
  int half = (int) uv_available_parallelism() / 2;

  fixture_start_loop();
  REQUIRE_EQ(warnings_for((uvs_options_t){0}), 0);
  REQUIRE_EQ(warnings_for((uvs_options_t){.threads = half}), 0);
  REQUIRE_EQ(warnings_for((uvs_options_t){.threads = half + 1}), 1);
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).level, UVS_LEVEL_WARN);
  REQUIRE_EQ(
      warnings_for((uvs_options_t){.threads = half + 1, .flags = UVS_BLOCKING}),
      0);
  fixture_finish();
}

TEST_EACH(the_default_is_accepted_quietly_on_one_cpu, HAS_AFFINITY) {
  pin_to_one_cpu();
  fixture_start((uvs_options_t){0});
  REQUIRE_EQ(fixture_stats().threads, 2);
  REQUIRE_EQ(recorded(UVS_EVENT_MANY_THREADS).count, 0);
  fixture_finish();
}

static probe_t waiting;

static void overfill(uvs_options_t options) {
  probe_t refused = {0};

  options.threads = 1;
  options.queue_capacity = 1;
  options.flags = UVS_BLOCKING;
  fixture_start_loop();
  fx.sched = create(options);
  block_threads(1);
  REQUIRE_OK(probe_submit(uvs_pool(fx.sched), &waiting));
  REQUIRE_EQ(probe_post(uvs_pool(fx.sched), &refused), UV_EAGAIN);
  fixture_finish();
}

static void call_back_in(const uvs_event_t* event, void* data) {
  REQUIRE(event->kind == UVS_EVENT_QUEUE_FULL && data == &waiting);
  REQUIRE_EQ(fixture_stats().queue_depth, 1);
  REQUIRE_OK(uvs_cancel(&waiting.task));
  REQUIRE_OK(uvs_sched_abort(fx.sched));
}

TEST(the_callback_holds_no_lock) {
  overfill((uvs_options_t){.on_event = call_back_in, .data = &waiting});
  REQUIRE_EQ(waiting.status, UV_ECANCELED);
}

/* What overfill() writes to stdout and stderr. */
static const char* output_of(uvs_options_t options) {
  static char text[1024];
  FILE* file = tmpfile();
  int out = dup(fileno(stdout));
  int err = dup(fileno(stderr));

  REQUIRE(file != NULL && out >= 0 && err >= 0);
  dup2(fileno(file), fileno(stdout));
  dup2(fileno(file), fileno(stderr));
  overfill(options);
  fflush(NULL);
  dup2(out, fileno(stdout));
  dup2(err, fileno(stderr));
  rewind(file);
  text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
  fclose(file);
  return text;
}

TEST(nothing_is_printed_unasked) {
  const char* text = output_of((uvs_options_t){0});

  ck_assert_str_eq(text, "");
}

TEST(the_logger_prints_one_line_whatever_the_name) {
  const char* text = output_of(
      (uvs_options_t){.name = "50%s\nforged", .on_event = uvs_log_stderr});

  REQUIRE(strstr(text, "50%s") != NULL);
  REQUIRE(strchr(text, '\n') == text + strlen(text) - 1);
}
