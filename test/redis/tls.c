/* TLS, with certificates that the test makes. Built against a hiredis that has
 * no TLS, it tests the refusal. */
#include <stdlib.h>
#include <unistd.h>

#include "support/rig.h"

#if UVS__REDIS_HAS_TLS

static int tls_port;

/* NAME.pem and NAME.key, signed by the authority `issuer` or by itself. */
static void make_certificate(const char* name,
                             const char* issuer,
                             const char* extension) {
  char script[512];

  snprintf(script,
           sizeof(script),
           "name=%s issuer=%s; openssl req -x509 -newkey ec -pkeyopt "
           "ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=$name -addext %s "
           "${issuer:+-CA $issuer.pem -CAkey $issuer.key} "
           "-keyout $name.key -out $name.pem && echo made",
           name,
           issuer,
           extension);
  EXPECT_RUN(0, "made", "/bin/sh", "-c", script);
}

/* The working directory becomes the server's, which holds the certificates. */
static void start_with_tls(const char* names, const char* clients) {
  store_reserve();
  reserve_port(&tls_port);
  REQUIRE_OK(chdir(store.folder));
  make_certificate("ca", "", "keyUsage=keyCertSign");
  make_certificate("server", "ca", names);
  snprintf(store.config,
           sizeof(store.config),
           "tls-port %d\ntls-cert-file server.pem\ntls-key-file server.key\n"
           "tls-ca-cert-file ca.pem\ntls-auth-clients %s",
           tls_port,
           clients);
  rig_start(1);
}

static uvs_redis_server_t trusting_the_ca(const char* host) {
  static char url[64];

  snprintf(url, sizeof(url), "rediss://%s:%d", host, tls_port);
  return (uvs_redis_server_t){.url = url, .ca_file = "ca.pem"};
}

static void expect_works(uvs_redis_server_t server) {
  uvs_redis_t* node = open_at(producer(), server);

  REQUIRE_OK(outcome_of(add_number(node, "other", 0)));
  close_node(node);
}

static void expect_untrusted(uvs_redis_server_t server, const char* cause) {
  close_node(open_failing_at(producer(), server, UV_EACCES, cause));
}

TEST(jobs_of_any_size_cross_tls_and_a_restart) {
  start_with_tls("subjectAltName=DNS:localhost", "no");
  uvs_redis_t* node =
      open_at(consumer(count_run), trusting_the_ca("localhost"));

  for (int n = 0; n < 40; n++) {
    if (n == 20) {
      store_kill();
      store_start();
    }
    REQUIRE_OK(outcome_of(add_large(node, "jobs", n, (size_t) 4 << (n % 21))));
  }
  for (int n = 0; n < 40; n++)
    WAIT_UNTIL(runs[n] > 0);
  REQUIRE_EQ(events(UVS_REDIS_REFUSED), 0);
  rig_finish(node);
}

TEST(the_certificate_and_its_name_are_verified) {
  uvs_redis_server_t server;

  start_with_tls("subjectAltName=DNS:db.test", "no");
  expect_untrusted(trusting_the_ca("localhost"), "ostname mismatch");
  expect_untrusted(trusting_the_ca("127.0.0.1"), "IP address mismatch");

  server = trusting_the_ca("127.0.0.1");
  server.tls_name = "db.test";
  expect_works(server);
  server.ca_file = NULL;
  expect_untrusted(server, "not trusted");
  server.flags = UVS_REDIS_TLS_NO_VERIFY;
  expect_works(server);
  rig_finish(NULL);
}

TEST(a_client_certificate_is_presented_and_can_be_renewed) {
  start_with_tls("subjectAltName=IP:127.0.0.1", "yes");
  make_certificate("client", "", "extendedKeyUsage=clientAuth");
  uvs_redis_server_t server = {.flags = UVS_REDIS_TLS,
                               .ca_file = "ca.pem",
                               .cert_file = "client.pem",
                               .key_file = "client.key"};
  uvs_redis_options_t options = consumer(count_run);

  options.port = tls_port;
  uvs_redis_t* node = open_failing_at(options, server, UV_EACCES, "alert");

  make_certificate("client", "ca", "extendedKeyUsage=clientAuth");
  fill("jobs", 1);
  WAIT_UNTIL(total_runs == 1);
  rig_finish(node);
}

static void expect_bad_file(uvs_redis_server_t server, const char* cause) {
  uvs_redis_options_t options = producer();
  uvs_redis_t* node;

  server.flags = UVS_REDIS_TLS;
  REQUIRE_EQ(uvs_redis_open_ex(&node, fx.sched, &options, &server), UV_EINVAL);
  EXPECT_EVENT(cause);
}

TEST(a_bad_file_is_refused_at_once) {
  start_with_tls("subjectAltName=DNS:localhost", "no");
  expect_bad_file((uvs_redis_server_t){.ca_file = "none"}, "ca_file \"none\"");
  expect_bad_file(
      (uvs_redis_server_t){.cert_file = "config", .key_file = "server.key"},
      "cert_file \"config\"");
  expect_bad_file(
      (uvs_redis_server_t){.cert_file = "server.pem", .key_file = "ca.key"},
      "key_file \"ca.key\"");
  rig_finish(NULL);
}

TEST(tls_on_one_side_only_fails_in_time) {
  start_with_tls("subjectAltName=DNS:localhost", "no");
  uvs_redis_options_t options = producer();
  options.timeout_ms = 100;
  close_node(open_failing_at(
      options, (uvs_redis_server_t){.flags = UVS_REDIS_TLS}, UV_ENOTCONN, ""));
  options.port = tls_port;
  rig_finish(open_failing(options, UV_ENOTCONN, ""));
}

#else

TEST(a_build_without_tls_refuses_it) {
  const uvs_redis_server_t server = {.url = "rediss://:" SECRET "@127.0.0.1"};
  uvs_redis_options_t options = {.on_event = producer().on_event};
  uvs_redis_t* node;

  fixture_start((uvs_options_t){.threads = 1});
  REQUIRE_EQ(uvs_redis_open_ex(&node, fx.sched, &options, &server), UV_ENOTSUP);
  EXPECT_EVENT("hiredis_ssl");
  fixture_finish();
}

#endif
