/* A Redis server of this sample's own, on loopback and with nothing on disk,
 * and a blocking connection to it. The server dies with the sample. */
#pragma once

#include <arpa/inet.h>
#include <hiredis.h>
#include <sys/prctl.h>

#include <csignal>
#include <memory>

#include "harness/measure.hpp"

class Redis {
 public:
  using Reply = std::unique_ptr<redisReply, void (*)(void*)>;
  static constexpr const char* kHost = "127.0.0.1";

  Redis() {
    start_server();
    while ((context = redisConnect(kHost, port))->err != 0) {
      redisFree(context);
      sleep_for(kMs);
    }
  }

  Reply reply() const {
    void* answer = nullptr;
    require(redisGetReply(context, &answer) == REDIS_OK, context->errstr);
    Reply owned(static_cast<redisReply*>(answer), freeReplyObject);
    require(owned->type != REDIS_REPLY_ERROR, owned->str);
    return owned;
  }

  template <class... Arguments>
  Reply ask(const char* format, Arguments... arguments) {
    redisAppendCommand(context, format, arguments...);
    return reply();
  }

  int port = reserve_port();
  redisContext* context = nullptr;

 private:
  /* A socket that is bound but not listening keeps the port for the server. */
  static int reserve_port() {
    sockaddr_in address = {};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int on = 1;

    check(uv_ip4_addr(kHost, 0, &address));
    require(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
                bind(fd, generic, size) == 0 &&
                getsockname(fd, generic, &size) == 0,
            "no free port");
    return ntohs(address.sin_port);
  }

  void start_server() const {
    std::string number = std::to_string(port);
    pid_t child = fork();

    require(child >= 0, "cannot fork");
    if (child > 0)
      return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl(REDIS_SERVER, REDIS_SERVER, "--bind", kHost, "--port", number.c_str(),
          "--save", "", "--dbfilename", "none", "--logfile", "/dev/null",
          nullptr);
    fail("cannot run " REDIS_SERVER);
  }
};
