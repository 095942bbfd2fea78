/* Futures of time, and of other futures.
 *
 * all(), any() and timeout() take their inputs over, and a cancel reaches each.
 * They cancel the inputs that they no longer need, but do not wait for them: a
 * function that runs under one of them must own what it uses. */
#ifndef UVSCHED_CXX_COMBINE_HPP
#define UVSCHED_CXX_COMBINE_HPP

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "uvsched/cxx/future.hpp"

namespace uvs {
namespace detail {

template <class T>
using element = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

template <class T>
element<T> get_element(future<T>& input) {
  if constexpr (std::is_void_v<T>)
    return input.get(), std::monostate();
  else
    return input.get();
}

/* Throws what `input` threw, if the whole failed with its status. */
template <class T>
void rethrow_cause(uvs_future_t* whole, future<T>& input) {
  if (input.status() < 0 && input.status() == uvs_future_status(whole))
    get_element(input);
}

template <class T>
std::vector<uvs_future_t*> handles_of(const std::vector<future<T>>& inputs) {
  std::vector<uvs_future_t*> handles;

  handles.reserve(inputs.size());
  for (const future<T>& input : inputs)
    handles.push_back(input.native_handle());
  return handles;
}

/* The result of the input whose outcome `whole` has taken over. */
template <class Inputs>
auto get_chosen(uvs_future_t* whole, Inputs& inputs) {
  int status = uvs_future_status(whole);
  typename Inputs::pointer first = nullptr;

  for (auto& input : inputs) {
    if (input.status() != status)
      continue;
    if (status < 0 ||
        uvs_future_value(input.native_handle()) == uvs_future_value(whole))
      return input.get();
    if (first == nullptr)
      first = &input;
  }

  /* The values differ if a user of a shared_future took its own just then. */
  if (first != nullptr)
    return first->get();
  throw error(status);
}

} // namespace detail

/* uvs_future_delay(). */
inline future<> sleep(executor timer_on, duration time) {
  uvs_future_t* made;

  detail::check(
      uvs_future_delay(&made, timer_on.native_handle(), time.milliseconds()),
      "uvs::sleep");
  return detail::access::make<void>(made);
}

/* The result of `source`, or UV_ETIMEDOUT, as uvs_future_timeout() says. */
template <class T>
future<T> timeout(executor timer_on, future<T> source, duration limit) {
  uvs_future_t* made;
  int err = uvs_future_timeout(&made,
                               source.native_handle(),
                               timer_on.native_handle(),
                               limit.milliseconds());

  if (err != 0) {
    source.cancel(); /* nobody else can, any more */
    throw error(err, "uvs::timeout");
  }
  return detail::access::make<T>(
      made,
      [inputs = std::array<future<T>, 1>{std::move(source)}](
          uvs_future_t* whole) mutable -> T {
        return detail::get_chosen(whole, inputs);
      });
}

/* Every result, with std::monostate for void; or the first failure, as soon as
 * there is one. */
template <class... T>
future<std::tuple<detail::element<T>...>> all(future<T>... inputs) {
  using results = std::tuple<detail::element<T>...>;
  std::array<uvs_future_t*, sizeof...(T)> handles{inputs.native_handle()...};
  uvs_future_t* made;

  detail::check(uvs_future_all_ok(&made, handles.data(), handles.size()),
                "uvs::all");
  return detail::access::make<results>(
      made,
      [held =
           std::make_tuple(std::move(inputs)...)](uvs_future_t* whole) mutable {
        return std::apply(
            [&](future<T>&... each) {
              (detail::rethrow_cause(whole, each), ...);
              return results{detail::get_element(each)...};
            },
            held);
      });
} // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track in a tuple

/* The same for any number: a vector of the results in order, or void. */
template <class T>
auto all(std::vector<future<T>> inputs) {
  using results = std::
      conditional_t<std::is_void_v<T>, void, std::vector<detail::element<T>>>;
  std::vector<uvs_future_t*> handles = detail::handles_of(inputs);
  uvs_future_t* made;

  detail::check(uvs_future_all_ok(&made, handles.data(), handles.size()),
                "uvs::all");
  return detail::access::make<results>(
      made, [held = std::move(inputs)](uvs_future_t* whole) mutable {
        std::vector<detail::element<T>> values;

        for (future<T>& input : held)
          detail::rethrow_cause(whole, input);
        values.reserve(held.size());
        for (future<T>& input : held)
          values.push_back(detail::get_element(input));
        return static_cast<results>(std::move(values));
      });
}

/* The first result to arrive. If every input fails, the failure of the first in
 * order. Among inputs that are an all() and have all succeeded by the time of
 * get(), it cannot tell which came first, and takes the first in order. */
template <class T>
future<T> any(std::vector<future<T>> inputs) {
  std::vector<uvs_future_t*> handles = detail::handles_of(inputs);
  uvs_future_t* made;

  detail::check(uvs_future_any(&made, handles.data(), handles.size()),
                "uvs::any");
  return detail::access::make<T>(
      made, [held = std::move(inputs)](uvs_future_t* whole) mutable -> T {
        return detail::get_chosen(whole, held);
      });
}

template <class T, class... Same>
future<T> any(future<T> first, Same... others) {
  std::vector<future<T>> inputs;

  inputs.reserve(1 + sizeof...(others));
  inputs.push_back(std::move(first));
  (inputs.push_back(std::move(others)), ...);
  return any(std::move(inputs));
}

} // namespace uvs

#endif
