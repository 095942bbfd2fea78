#include "redis/client/tls.h"

#if UVS__REDIS_HAS_TLS

#include <hiredis_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

/* Takes the first cause from this thread's queue of errors and empties it.
 * Otherwise OpenSSL would blame the next connection. */
static const char* take_reason(void) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());

  ERR_clear_error();
  return reason != NULL ? reason : "it cannot be read";
}

/* For each connection, so that a renewed certificate needs no restart. */
static SSL* create_ssl(const uvs__redis_tls_t* tls,
                       int status,
                       uvs__redis_error_t* error) {
  const char* cert_file = tls->options->cert_file;
  const char* key_file = tls->options->key_file;
  SSL* ssl = SSL_new(tls->context);

  if (ssl == NULL)
    uvs__redis_error_set(error, status, "TLS: %s", take_reason());
  else if (cert_file != NULL &&
           SSL_use_certificate_chain_file(ssl, cert_file) != 1)
    uvs__redis_error_set(
        error, status, "cert_file \"%.300s\": %s", cert_file, take_reason());
  else if (cert_file != NULL &&
           (SSL_use_PrivateKey_file(ssl, key_file, SSL_FILETYPE_PEM) != 1 ||
            SSL_check_private_key(ssl) != 1))
    uvs__redis_error_set(
        error, status, "key_file \"%.300s\": %s", key_file, take_reason());
  else
    return ssl;

  SSL_free(ssl);
  return NULL;
}

void uvs__redis_tls_init(uvs__redis_tls_t* tls,
                         const uvs_redis_server_t* options,
                         uvs__redis_error_t* error) {
  bool verify = (options->flags & UVS_REDIS_TLS_NO_VERIFY) == 0;
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());

  *tls = (uvs__redis_tls_t){.context = context, .options = options};
  if (context == NULL) {
    uvs__redis_error_set(error, UV_ENOMEM, "TLS: %s", take_reason());
    return;
  }

  if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  /* After the handshake, a write then never has to wait for a read. */
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_verify(context, verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
  /* An encrypted key then fails, rather than asks at the terminal. */
  SSL_CTX_set_default_passwd_cb_userdata(context, "");

  if (options->ca_file == NULL)
    SSL_CTX_set_default_verify_paths(context);
  else if (SSL_CTX_load_verify_locations(context, options->ca_file, NULL) != 1)
    uvs__redis_error_set(error,
                         UV_EINVAL,
                         "ca_file \"%.300s\": %s",
                         options->ca_file,
                         take_reason());
  SSL_free(create_ssl(tls, UV_EINVAL, error));
}

void uvs__redis_tls_close(uvs__redis_tls_t* tls) {
  SSL_CTX_free(tls->context);
  tls->context = NULL;
}

/* OpenSSL would do this as the thread ends, which nobody waits for: the process
 * could be in exit() by then, where OpenSSL frees its globals. */
void uvs__redis_tls_leave_thread(void) {
  OPENSSL_thread_stop();
}

/* An IP address is checked as one, and RFC 6066 keeps it out of the server name
 * indication. */
static bool expect_name(SSL* ssl, const char* name) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name) == 1)
    return true;

  SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set1_host(ssl, name) == 1 &&
         SSL_set_tlsext_host_name(ssl, name) == 1;
}

SSL* uvs__redis_tls_begin(const uvs__redis_tls_t* tls,
                          redisContext* context,
                          const char* host,
                          uvs__redis_error_t* error) {
  const char* name = tls->options->tls_name;
  /* The files were good at first, so they may be half way through a renewal. */
  SSL* ssl = create_ssl(tls, UV_ENOTCONN, error);

  if (ssl == NULL)
    return NULL;
  if (expect_name(ssl, name != NULL ? name : host) &&
      redisInitiateSSL(context, ssl) == REDIS_OK)
    return ssl;

  uvs__redis_tls_explain(ssl, error);
  uvs__redis_error_set(error, UV_ENOTCONN, "TLS: %s", context->errstr);
  SSL_free(ssl);
  return NULL;
}

int uvs__redis_tls_handshake(SSL* ssl, uvs__redis_error_t* error) {
  ERR_clear_error();
  switch (SSL_get_error(ssl, SSL_do_handshake(ssl))) {
    case SSL_ERROR_NONE:
      return 0;
    case SSL_ERROR_WANT_READ:
      return UV_READABLE;
    case SSL_ERROR_WANT_WRITE:
      return UV_WRITABLE;
    default:
      uvs__redis_tls_explain(ssl, error);
      uvs__redis_error_set(
          error, UV_ENOTCONN, "TLS: the server ended the handshake");
      return 0;
  }
}

/* These are the alerts by which a server turns down a client's certificate. */
static bool is_refusal(int reason) {
  int alert = reason - SSL_AD_REASON_OFFSET;

  return alert == SSL_AD_HANDSHAKE_FAILURE ||
         alert == SSL_AD_CERTIFICATE_REQUIRED ||
         (alert >= SSL_AD_BAD_CERTIFICATE &&
          alert <= SSL_AD_CERTIFICATE_UNKNOWN) ||
         alert == SSL_AD_UNKNOWN_CA || alert == SSL_AD_ACCESS_DENIED;
}

void uvs__redis_tls_explain(const SSL* ssl, uvs__redis_error_t* error) {
  unsigned long code = ERR_peek_last_error();
  int reason = ERR_GET_REASON(code);
  const char* text = ERR_reason_error_string(code);

  ERR_clear_error();
  if (ERR_GET_LIB(code) != ERR_LIB_SSL || text == NULL)
    return;

  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED)
    uvs__redis_error_set(
        error,
        UV_EACCES,
        "TLS: the server's certificate is not trusted: %s",
        X509_verify_cert_error_string(SSL_get_verify_result(ssl)));
  else
    uvs__redis_error_set(
        error, is_refusal(reason) ? UV_EACCES : UV_ENOTCONN, "TLS: %s", text);
}

#else

void uvs__redis_tls_init(uvs__redis_tls_t* tls,
                         const uvs_redis_server_t* options,
                         uvs__redis_error_t* error) {
  *tls = (uvs__redis_tls_t){.options = options};
  uvs__redis_error_set(error,
                       UV_ENOTSUP,
                       "this build has no TLS: it needs hiredis 1.0 or later "
                       "with hiredis_ssl, and OpenSSL");
}

/* With no context, the rest have nothing to do or are never reached. */

void uvs__redis_tls_close(uvs__redis_tls_t* tls) {
  (void) tls;
}

void uvs__redis_tls_leave_thread(void) {}

struct ssl_st* uvs__redis_tls_begin(const uvs__redis_tls_t* tls,
                                    redisContext* context,
                                    const char* host,
                                    uvs__redis_error_t* error) {
  (void) tls;
  (void) context;
  (void) host;
  (void) error;
  return NULL;
}

int uvs__redis_tls_handshake(struct ssl_st* ssl, uvs__redis_error_t* error) {
  (void) ssl;
  (void) error;
  return 0;
}

void uvs__redis_tls_explain(const struct ssl_st* ssl,
                            uvs__redis_error_t* error) {
  (void) ssl;
  (void) error;
}

#endif
