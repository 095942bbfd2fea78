/* The handler in C++. Cancelling the coroutine cancels what it awaits. */
#include <chrono>
#include <cstdlib>
#include <memory>
#include <uvsched.hpp>

extern "C" {
#include "request.h"
#include "store.h"
}

namespace {

template <class T>
using owned = std::unique_ptr<T, decltype(&std::free)>;

void check(int err) {
  if (err != 0)
    throw uvs::error(err);
}

/* It has a copy of the query, as a timeout does not wait for it. */
uvs::future<owned<char>> find(uvs::executor on, lookup_t what, query_t query) {
  return uvs::run(on, [=] {
    char* json;

    check(store_find(what, query, &json));
    return owned<char>(json, std::free);
  });
}

uvs::future<owned<page_t>> make_page(const request_t* req) {
  query_t query;

  co_await uvs::run(req->tenant,
                    [&] { check(query_parse(req->body, &query)); });
  auto found =
      co_await uvs::timeout(req->loop,
                            uvs::all(find(req->tenant, FIND_NAME, query),
                                     find(req->tenant, FIND_ORDERS, query)),
                            std::chrono::milliseconds(req->timeout_ms));
  co_return co_await uvs::run(req->tenant, [&] {
    page_t* page;

    check(page_compress(
        std::get<0>(found).get(), std::get<1>(found).get(), &page));
    return owned<page_t>(page, std::free);
  });
}

} // namespace

int handler_start(uvs_future_t** flow, request_t* req) {
  auto reply = [req](uvs::future<owned<page_t>> page) {
    int status = page.status();

    request_reply(req, status, status == 0 ? page.get().release() : nullptr);
  };

  *flow = make_page(req).then(req->loop, reply).release();
  return 0;
}
