/* File calls as futures.
 *
 * Like the C twins, each runs libuv's own blocking call on an executor of your
 * choice. They need no loop, so any thread may start one. A call that has begun
 * is not interrupted, and its future settles only when it has returned. A
 * failure throws uvs::error. */
#ifndef UVSCHED_CXX_FS_HPP
#define UVSCHED_CXX_FS_HPP

#include <algorithm>
#include <climits>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "uvsched/cxx/run.hpp"

namespace uvs {
namespace detail {

/* C would stop reading at a NUL, and so use another name than was asked for. */
inline const char* c_string(const std::string& text) {
  if (text.find('\0') != std::string::npos)
    throw error(UV_EINVAL, "a name holds a NUL character");
  return text.c_str();
}

/* An argument as it waits for the call, and as it is passed to it. */
template <class T>
using stored_argument =
    std::conditional_t<std::is_convertible_v<T, std::string_view> ||
                           std::is_convertible_v<T, std::string>,
                       std::string,
                       T>;

template <class T>
auto c_argument(const T& argument) {
  if constexpr (std::is_same_v<T, std::string>)
    return c_string(argument);
  else
    return argument;
}

struct fs_cleaner {
  void operator()(uv_fs_t* req) const noexcept {
    uv_fs_req_cleanup(req);
    delete req;
  }
};

} // namespace detail

namespace fs {

/* A finished request. Its `path` is set only by mkdtemp and mkstemp. */
using request = std::unique_ptr<uv_fs_t, detail::fs_cleaner>;

/* Any of libuv's file calls, with the arguments between its request and its
 * callback: call(disk, uv_fs_rename, from, to). Strings are copied. What any
 * other pointer refers to must last until the future has settled. */
template <class Function, class... Args>
future<request> call(executor where, Function function, Args... args) {
  return run(
      where,
      [function,
       stored =
           std::tuple<detail::stored_argument<Args>...>(std::move(args)...)] {
        request req(new uv_fs_t());
        int result = std::apply(
            [&](const auto&... each) {
              return function(
                  nullptr, req.get(), detail::c_argument(each)..., nullptr);
            },
            stored);

        detail::check(result, "uvs::fs::call");
        if (req->fs_type != UV_FS_MKDTEMP && req->fs_type != UV_FS_MKSTEMP)
          req->path = nullptr; /* it points into `stored` */
        return req;
      },
      {"fs"});
}

/* An open file, which is closed when its last copy is destroyed. Calls on it
 * hold a copy, so neither a cancel nor a timeout can leak the descriptor or
 * close it under one of them. */
class file {
 public:
  /* This blocks; open() does not. */
  file(executor where, const std::string& path, int flags, int mode)
      : where_(where), descriptor_(std::make_shared<descriptor>()) {
    uv_fs_t req;

    descriptor_->number =
        uv_fs_open(nullptr, &req, detail::c_string(path), flags, mode, nullptr);
    uv_fs_req_cleanup(&req);
    detail::check(descriptor_->number, path.c_str());
  }

  uv_file native_handle() const noexcept {
    return descriptor_->number;
  }

  /* At most `size` bytes, and none at the end. An offset of -1 means the file's
   * own position. */
  future<std::string> read(size_t size, int64_t offset = -1) const {
    return run(where_,
               [self = *this, size, offset] {
                 std::string bytes(size, '\0');

                 bytes.resize(self.transfer(uv_fs_read, bytes, offset));
                 return bytes;
               },
               {"fs"});
  }

  /* How many of the bytes were written. */
  future<size_t> write(std::string bytes, int64_t offset = -1) const {
    return run(where_,
               [self = *this, held = std::move(bytes), offset]() mutable {
                 return self.transfer(uv_fs_write, held, offset);
               },
               {"fs"});
  }

 private:
  struct descriptor {
    uv_file number = -1;

    ~descriptor() {
      uv_fs_t req;

      if (number >= 0)
        uv_fs_close(nullptr, &req, number, nullptr);
    }
  };

  template <class Function>
  size_t transfer(Function function, std::string& bytes, int64_t offset) const {
    /* The result is an int. */
    uv_buf_t buf = uv_buf_init(
        bytes.data(),
        static_cast<unsigned>(std::min<size_t>(bytes.size(), INT_MAX)));
    uv_fs_t req;
    int result =
        function(nullptr, &req, native_handle(), &buf, 1, offset, nullptr);
    uv_fs_req_cleanup(&req);
    detail::check(result, "uvs::fs::file");
    return static_cast<size_t>(result);
  }

  executor where_;
  std::shared_ptr<descriptor> descriptor_;
};

/* The file's reads and writes run on `where` too. */
inline future<file> open(executor where,
                         std::string path,
                         int flags,
                         int mode = 0666) {
  return run(where,
             [where, name = std::move(path), flags, mode] {
               return file(where, name, flags, mode);
             },
             {"fs"});
}

inline future<uv_stat_t> stat(executor where, std::string path) {
  return run(where,
             [name = std::move(path)] {
               uv_fs_t req;
               int err =
                   uv_fs_stat(nullptr, &req, detail::c_string(name), nullptr);

               uv_fs_req_cleanup(&req);
               detail::check(err, name.c_str());
               return req.statbuf;
             },
             {"fs"});
}

} // namespace fs
} // namespace uvs

#endif
