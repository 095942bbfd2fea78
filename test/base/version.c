#include <stdio.h>
#include <uvsched.h>

#include "support/test.h"

TEST(the_number_and_the_string_agree_with_the_macros) {
  unsigned int version = uvs_version();
  char text[32];

  REQUIRE_EQ(version >> 16, UVS_VERSION_MAJOR);
  REQUIRE_EQ(version >> 8 & 0xff, UVS_VERSION_MINOR);
  REQUIRE_EQ(version & 0xff, UVS_VERSION_PATCH);

  snprintf(text,
           sizeof(text),
           "%d.%d.%d",
           UVS_VERSION_MAJOR,
           UVS_VERSION_MINOR,
           UVS_VERSION_PATCH);
  ck_assert_str_eq(uvs_version_string(), text);
}

TEST(each_size_is_that_of_its_struct) {
  REQUIRE_EQ(uvs_task_size(), sizeof(uvs_task_t));
  REQUIRE_EQ(uvs_options_size(), sizeof(uvs_options_t));
  REQUIRE_EQ(uvs_stats_size(), sizeof(uvs_stats_t));
  REQUIRE_EQ(uvs_item_size(), sizeof(uvs_item_t));
  REQUIRE_EQ(uvs_service_options_size(), sizeof(uvs_service_options_t));
  REQUIRE_EQ(uvs_service_stats_size(), sizeof(uvs_service_stats_t));
  REQUIRE_EQ(uvs_metric_size(), sizeof(uvs_metric_t));
  REQUIRE_EQ(uvs_meter_options_size(), sizeof(uvs_meter_options_t));
  REQUIRE_EQ(uvs_thread_info_size(), sizeof(uvs_thread_info_t));
}
