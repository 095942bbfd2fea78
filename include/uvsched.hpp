/* uvsched for C++17: owning types, lambdas and typed futures over the C API.
 * C++20 adds co_await and std::stop_token.
 *
 * Where a C call returns an error, its counterpart here throws uvs::error, and
 * nothing was started. Names in uvs::detail are private. */
#ifndef UVSCHED_HPP
#define UVSCHED_HPP

#include "uvsched/compiler.h"

#if UVS__CPLUSPLUS < 201703L
#error "uvsched.hpp needs C++17 or later; uvsched.h serves older C++."
#endif

#include "uvsched.h"
#include "uvsched/cxx/combine.hpp"
#include "uvsched/cxx/coroutine.hpp"
#include "uvsched/cxx/dns.hpp"
#include "uvsched/cxx/duration.hpp"
#include "uvsched/cxx/error.hpp"
#include "uvsched/cxx/executor.hpp"
#include "uvsched/cxx/fs.hpp"
#include "uvsched/cxx/future.hpp"
#include "uvsched/cxx/parallel.hpp"
#include "uvsched/cxx/run.hpp"
#include "uvsched/cxx/scheduler.hpp"
#include "uvsched/cxx/shared.hpp"
#include "uvsched/cxx/stop.hpp"

#endif
