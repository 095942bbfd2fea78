# The folder uvsched/ holds the single-file build: uvsched.c, .h and .hpp.
{
  "targets": [{
    "target_name": "primes",
    "sources": ["addon.cpp", "uvsched/uvsched.c"],
    "include_dirs": ["uvsched"],
    # Keep this copy of uvsched private, and loaded after a worker has ended.
    "defines": ["UVS_EXTERN="],
    "cflags": ["-fvisibility=hidden"],
    "ldflags": ["-Wl,-z,nodelete"],
    # Node.js turns exceptions off, and uvsched.hpp reports errors with them.
    "cflags_cc!": ["-fno-exceptions"],
    "cflags_cc": ["-std=c++20"],
  }],
}
