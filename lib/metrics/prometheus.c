/* Numbers are written as integers and a dot, as "%f" would follow the locale.
 */

#include "metrics/prometheus.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/utf8.h"
#include "os/system.h"

#define US_PER_SECOND UINT64_C(1000000)
#define LAST_BUCKET_US (100 * US_PER_SECOND)

static bool ends_with(const char* text, const char* end) {
  return strlen(text) >= strlen(end) &&
         strcmp(text + strlen(text) - strlen(end), end) == 0;
}

uvs__family_t uvs__prometheus_family(const uvs_metric_t* metric) {
  const char* name = metric->name;
  uvs__family_t family = {.in_seconds = ends_with(name, "_us")};
  bool lacks_total = metric->type == UVS_METRIC_COUNTER &&
                     !ends_with(name, "_total") && !ends_with(name, ".total");

  snprintf(family.name,
           sizeof(family.name),
           "%.*s%s%s",
           family.in_seconds ? (int) (strlen(name) - strlen("_us"))
                             : UVS__LONGEST_NAME,
           name,
           family.in_seconds ? "_seconds" : "",
           lacks_total ? "_total" : "");
  for (char* dot = family.name; (dot = strchr(dot, '.')) != NULL;)
    *dot = '_';
  return family;
}

bool uvs__prometheus_reserves_label(const char* name) {
  return strcmp(name, "scheduler") == 0 || strcmp(name, "ordinal") == 0 ||
         strcmp(name, "le") == 0 || strcmp(name, "quantile") == 0;
}

/* One malformed byte would cost the whole scrape, so it is spelled out. So is a
 * backslash that would look like such a byte, to keep names distinct. */
static void write_text(uvs__text_t* out, const char* string, bool quoted) {
  const unsigned char* text = (const unsigned char*) string;

  while (*text != '\0') {
    size_t size = uvs__utf8_size(text);

    if (size == 0 || (text[0] == '\\' && text[1] == 'x'))
      uvs__text_printf(out, "\\\\x%02x", *text);
    else if (*text == '\n')
      uvs__text_add(out, "\\n");
    else if (*text == '\\' || (*text == '"' && quoted))
      uvs__text_printf(out, "\\%c", *text);
    else
      uvs__text_write(out, text, size);
    text += size > 0 ? size : 1;
  }
}

static void write_seconds(uvs__text_t* out, uint64_t seconds, uint64_t us) {
  int digits = 6;

  uvs__text_printf(out, "%" PRIu64, seconds);
  if (us == 0)
    return;

  for (; us % 10 == 0; us /= 10)
    digits--;
  uvs__text_printf(out, ".%0*" PRIu64, digits, us);
}

static void write_us(uvs__text_t* out, uint64_t us) {
  write_seconds(out, us / US_PER_SECOND, us % US_PER_SECOND);
}

/* Up to the closing brace. */
static void begin_series(uvs__text_t* out,
                         const uvs_metric_t* metric,
                         const uvs__family_t* family,
                         const char* suffix) {
  uvs__text_printf(out, "%s%s{scheduler=\"", family->name, suffix);
  write_text(out, metric->sched_name, true);
  uvs__text_add(out, "\"");
  if (metric->sched_ordinal != 0)
    uvs__text_printf(out, ",ordinal=\"%" PRId32 "\"", metric->sched_ordinal);
  if (metric->label_name != NULL) {
    uvs__text_printf(out, ",%s=\"", metric->label_name);
    write_text(out, metric->label_value, true);
    uvs__text_add(out, "\"");
  }
}

static void write_value(uvs__text_t* out,
                        const uvs_metric_t* metric,
                        const uvs__family_t* family) {
  uint64_t value = (uint64_t) metric->value;

  begin_series(out, metric, family, "");
  uvs__text_add(out, metric->value < 0 ? "} -" : "} ");
  if (metric->value < 0)
    value = -value;

  if (family->in_seconds)
    write_us(out, value);
  else
    uvs__text_printf(out, "%" PRIu64, value);
  uvs__text_add(out, "\n");
}

/* 1, 2, 5, 10, 20... */
static uint64_t next_bucket(uint64_t us, unsigned index) {
  return index % 3 == 1 ? us / 2 * 5 : us * 2;
}

static void write_histogram(uvs__text_t* out,
                            const uvs_metric_t* metric,
                            const uvs__family_t* family) {
  const uvs_histogram_t* histogram = metric->histogram;
  uint64_t count = uvs_histogram_count(histogram);
  double sum = uvs_histogram_sum_us(histogram) / US_PER_SECOND;
  uint64_t whole = (uint64_t) sum;
  unsigned index = 0;

  for (uint64_t us = 1; us <= LAST_BUCKET_US; us = next_bucket(us, index++)) {
    begin_series(out, metric, family, "_bucket");
    uvs__text_add(out, ",le=\"");
    write_us(out, us);
    uvs__text_printf(
        out, "\"} %" PRIu64 "\n", uvs_histogram_count_within(histogram, us));
  }

  begin_series(out, metric, family, "_bucket");
  uvs__text_printf(out, ",le=\"+Inf\"} %" PRIu64 "\n", count);
  begin_series(out, metric, family, "_sum");
  uvs__text_add(out, "} ");
  write_seconds(
      out, whole, (uint64_t) ((sum - (double) whole) * US_PER_SECOND));
  uvs__text_add(out, "\n");
  begin_series(out, metric, family, "_count");
  uvs__text_printf(out, "} %" PRIu64 "\n", count);
}

static void write_metric(uvs__text_t* out,
                         const uvs_metric_t* metric,
                         bool first) {
  static const char* const types[] = {[UVS_METRIC_COUNTER] = "counter",
                                      [UVS_METRIC_GAUGE] = "gauge",
                                      [UVS_METRIC_HISTOGRAM] = "histogram"};
  uvs__family_t family = uvs__prometheus_family(metric);

  if (first) {
    uvs__text_printf(out, "# HELP %s ", family.name);
    write_text(out, metric->help, false);
    uvs__text_printf(out, "\n# TYPE %s %s\n", family.name, types[metric->type]);
  }

  if (metric->type == UVS_METRIC_HISTOGRAM)
    write_histogram(out, metric, &family);
  else
    write_value(out, metric, &family);
}

typedef const uvs_metric_t* entry_t;

static int compare_families(entry_t a, entry_t b) {
  int order = strcmp(a->name, b->name);

  return order != 0 ? order : a->type - b->type;
}

static int compare_entries(const void* left, const void* right) {
  entry_t a = *(const entry_t*) left;
  entry_t b = *(const entry_t*) right;
  int order = compare_families(a, b);

  return order != 0 ? order : (a > b) - (a < b);
}

static int write_entries(const entry_t* entries, size_t count, uv_buf_t* text) {
  uvs__text_t out = {0};
  char* base;

  for (size_t i = 0; i < count; i++)
    write_metric(&out,
                 entries[i],
                 i == 0 || compare_families(entries[i - 1], entries[i]) != 0);

  base = uvs__text_finish(&out);
  if (base == NULL)
    return UV_ENOMEM;

  text->base = base;
  text->len = (UVS__BUF_LENGTH) out.length;
  return 0;
}

/* The series of one family must stand together. */
int uvs__prometheus_write(const uvs_metric_t* metrics,
                          size_t count,
                          uv_buf_t* text) {
  entry_t* entries = uvs__calloc(count + 1, sizeof(entry_t));
  int err;

  if (entries == NULL)
    return UV_ENOMEM;

  for (size_t i = 0; i < count; i++)
    entries[i] = &metrics[i];
  qsort(entries, count, sizeof(entry_t), compare_entries);
  err = write_entries(entries, count, text);
  uvs__free(entries);
  return err;
}
