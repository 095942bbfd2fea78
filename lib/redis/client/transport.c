#include "redis/client/transport.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "uvsched/memory.h"

typedef uvs__redis_transport_t transport_t;

static bool has_failed(const transport_t* transport) {
  return transport->error->status != 0;
}

static void fail_as_hiredis_says(transport_t* transport) {
  if (transport->ssl != NULL)
    uvs__redis_tls_explain(transport->ssl, transport->error);
  uvs__redis_error_set(
      transport->error, UV_ENOTCONN, "%s", transport->context->errstr);
}

static void on_poll(uv_poll_t* poll, int status, int events) {
  transport_t* transport = poll->data;

  transport->happened = status < 0 ? status : events;
}

static void poll_for(transport_t* transport, int events) {
  if (transport->wanted != events)
    uv_poll_start(transport->poll, events, on_poll);
  transport->wanted = events;
}

static void free_poll(uv_handle_t* poll) {
  uvs_free(poll);
}

/* The handle goes first: libuv must not poll a closed descriptor. */
static void close_socket(transport_t* transport) {
  if (transport->poll != NULL)
    uv_close((uv_handle_t*) transport->poll, free_poll);
  redisFree(transport->context);
  transport->poll = NULL;
  transport->context = NULL;
  transport->ssl = NULL;
  transport->unflushed = false;
  transport->wanted = 0;
  transport->happened = 0;
}

/* Takes the descriptor over, after an error too. */
static int adopt_socket(transport_t* transport, int fd) {
  uv_poll_t* poll;
  int err;

  transport->context = redisConnectFd(fd);
  if (transport->context == NULL) {
    close(fd);
    return UV_ENOMEM;
  }
  /* hiredis assumes that the socket blocks, and uv_poll_init() ends that. */
  transport->context->flags &= ~REDIS_BLOCK;

  poll = uvs_malloc(sizeof(*poll));
  if (poll == NULL)
    return UV_ENOMEM;

  err = uv_poll_init(transport->network->loop, poll, fd);
  if (err != 0) {
    uvs_free(poll);
    return err;
  }
  poll->data = transport;
  transport->poll = poll;
  return 0;
}

static int connect_to_peer(transport_t* transport) {
  const uvs__redis_peer_t* peer = &transport->peer;
  int fd;
  int err;

  close_socket(transport);
  fd = socket(peer->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0)
    return uv_translate_sys_error(errno);

  err = adopt_socket(transport, fd);
  if (err != 0)
    return err;
  if (connect(fd, &peer->any, peer->size) != 0 && errno != EINPROGRESS)
    return uv_translate_sys_error(errno);

  transport->state = UVS__REDIS_TRANSPORT_CONNECTING;
  poll_for(transport, UV_WRITABLE);
  return 0;
}

static int connect_to_path(transport_t* transport) {
  uvs__redis_peer_t* peer = &transport->peer;
  const char* path = transport->address->host;

  if (strlen(path) >= sizeof(peer->local.sun_path))
    return UV_ENAMETOOLONG;

  peer->local = (struct sockaddr_un){.sun_family = AF_UNIX};
  memcpy(peer->local.sun_path, path, strlen(path) + 1);
  peer->size = sizeof(peer->local);
  return connect_to_peer(transport);
}

/* `err` is why the address before it failed. */
static void try_next_address(transport_t* transport, int err) {
  while (err != 0 && transport->untried != NULL) {
    const struct addrinfo* next = transport->untried;
    uvs__redis_peer_t* peer = &transport->peer;

    transport->untried = next->ai_next;
    memcpy(peer, next->ai_addr, next->ai_addrlen);
    peer->size = next->ai_addrlen;
    if (next->ai_family == AF_INET6)
      peer->ipv6.sin6_port = htons(transport->address->port);
    else
      peer->ipv4.sin_port = htons(transport->address->port);
    err = connect_to_peer(transport);
  }

  if (err != 0)
    uvs__redis_error_from_code(transport->error, err);
}

static void check_lookup(transport_t* transport) {
  int status = uvs_future_status(transport->lookup);

  if (status == UVS_PENDING)
    return;

  if (status == 0) {
    transport->untried = uvs_future_value(transport->lookup);
    try_next_address(transport, UV_EADDRNOTAVAIL);
  } else {
    uvs__redis_error_set(transport->error,
                         UV_ENOTCONN,
                         "%s",
                         (const char*) uvs_future_value(transport->lookup));
  }
}

void uvs__redis_transport_open(transport_t* transport,
                               const uvs__redis_network_t* network,
                               const uvs__redis_address_t* address,
                               uvs__redis_error_t* error) {
  int err;

  *transport = (transport_t){.state = UVS__REDIS_TRANSPORT_RESOLVING,
                             .network = network,
                             .address = address,
                             .error = error};
  if (address->port == 0)
    err = connect_to_path(transport);
  else
    err = uvs__redis_resolve(
        &transport->lookup, network->resolver, address->host);

  if (err != 0)
    uvs__redis_error_from_code(error, err);
  else if (address->port != 0)
    check_lookup(transport);
}

void uvs__redis_transport_close(transport_t* transport) {
  close_socket(transport);
  if (transport->lookup != NULL &&
      uvs_future_status(transport->lookup) != UVS_PENDING)
    uvs__redis_resolver_forget(transport->network->resolver, transport->lookup);
  uvs_future_release(transport->lookup);
  *transport = (transport_t){.state = UVS__REDIS_TRANSPORT_CLOSED};
}

void uvs__redis_transport_reopen(transport_t* transport) {
  transport->untried = NULL;
  try_next_address(transport, connect_to_peer(transport));
}

static void shake_hands(transport_t* transport) {
  int needed = transport->ssl != NULL
                   ? uvs__redis_tls_handshake(transport->ssl, transport->error)
                   : 0;

  transport->state = needed != 0 ? UVS__REDIS_TRANSPORT_HANDSHAKING
                                 : UVS__REDIS_TRANSPORT_OPEN;
  poll_for(transport, needed != 0 ? needed : UV_READABLE);
}

static void finish_connect(transport_t* transport) {
  const uvs__redis_tls_t* tls = transport->network->tls;
  int fd = transport->context->fd;
  socklen_t size = sizeof(int);
  int code;

  if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &size) != 0)
    code = errno;
  if (code != 0) {
    try_next_address(transport, uv_translate_sys_error(code));
    return;
  }

  if (transport->address->port != 0) {
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (redisEnableKeepAlive(transport->context) != REDIS_OK)
      fail_as_hiredis_says(transport);
  }
  if (tls->context != NULL)
    transport->ssl = uvs__redis_tls_begin(
        tls, transport->context, transport->address->host, transport->error);
  if (!has_failed(transport))
    shake_hands(transport);
}

bool uvs__redis_transport_step(transport_t* transport) {
  int happened = transport->happened;

  if (transport->state == UVS__REDIS_TRANSPORT_CLOSED || has_failed(transport))
    return false;

  transport->happened = 0;
  /* libuv stops polling a socket that has an error. Polling again lets reads
   * take what came before the error, and then find the error itself. */
  if (happened < 0)
    uv_poll_start(transport->poll, transport->wanted, on_poll);

  if (transport->state == UVS__REDIS_TRANSPORT_RESOLVING)
    check_lookup(transport);
  else if (happened == 0)
    return false;
  else if (transport->state == UVS__REDIS_TRANSPORT_CONNECTING)
    finish_connect(transport);
  else if (transport->state == UVS__REDIS_TRANSPORT_HANDSHAKING)
    shake_hands(transport);
  else if (happened != UV_WRITABLE &&
           redisBufferRead(transport->context) != REDIS_OK)
    fail_as_hiredis_says(transport);
  return happened > 0 && (happened & UV_READABLE) != 0;
}

void uvs__redis_transport_time_out(transport_t* transport) {
  if (transport->state == UVS__REDIS_TRANSPORT_CONNECTING)
    try_next_address(transport, UV_ETIMEDOUT);
  else if (transport->state == UVS__REDIS_TRANSPORT_RESOLVING)
    uvs__redis_error_set(
        transport->error, UV_ENOTCONN, "the resolver does not answer");
  else
    uvs__redis_error_set(
        transport->error, UV_ENOTCONN, "the server does not answer");
}

static bool is_open(const transport_t* transport) {
  return transport->state == UVS__REDIS_TRANSPORT_OPEN &&
         !has_failed(transport);
}

redisReply* uvs__redis_transport_reply(transport_t* transport) {
  void* reply = NULL;

  if (is_open(transport) &&
      redisGetReplyFromReader(transport->context, &reply) != REDIS_OK)
    fail_as_hiredis_says(transport);
  return reply;
}

void uvs__redis_transport_write(transport_t* transport,
                                const char* bytes,
                                size_t size) {
  transport->unflushed = true;
  if (redisAppendFormattedCommand(transport->context, bytes, size) != REDIS_OK)
    fail_as_hiredis_says(transport);
}

/* A server that hangs up often says why first, in an error reply or a TLS
 * alert. So the failure is left for a read to find, after those words. */
static void on_write_failed(transport_t* transport) {
  if (transport->context->err != REDIS_ERR_IO) {
    fail_as_hiredis_says(transport);
    return;
  }

  transport->context->err = 0; /* or hiredis would not read */
  poll_for(transport, UV_READABLE);
}

bool uvs__redis_transport_flush(transport_t* transport) {
  int done = 1;

  if (!is_open(transport))
    return false;
  if (transport->unflushed &&
      redisBufferWrite(transport->context, &done) != REDIS_OK) {
    on_write_failed(transport);
    return false;
  }

  transport->unflushed = done == 0;
  poll_for(transport, done != 0 ? UV_READABLE : UV_READABLE | UV_WRITABLE);
  return done != 0;
}

int64_t uvs__redis_transport_backlog(const transport_t* transport) {
  int bytes = 0;

  if (is_open(transport) &&
      ioctl(transport->context->fd, TIOCOUTQ, &bytes) != 0)
    return 0;
  return bytes;
}
