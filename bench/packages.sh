# Sourced after cmake/packages.sh by the scripts that build the benchmarks.

# bench_packages: get what building the benchmarks needs.
bench_packages() {
  need "${LIBRARY_PACKAGES[@]}" "${REDIS_PACKAGES[@]}" \
    g++ libglib2.0-dev libasio-dev libtbb-dev libevent-dev
}
