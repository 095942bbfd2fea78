# The library's tests, natively on each system. .ci/run has the full set for Linux.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  native:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
        libuv: [v1.44.2, v1.52.1]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: libuv/libuv
          ref: ${{ matrix.libuv }}
          path: build/libuv
      - uses: actions/checkout@v4
        with:
          repository: libcheck/check
          ref: 0.15.2
          path: build/check

      # CMake 4 has dropped the policies that these two ask for.
      - uses: lukka/get-cmake@v3.31.6

      # On Windows, CMake picks Visual Studio and so MSVC. Each runner has jq.
      - name: Configure
        run: >-
          cmake -S test/ports -B build/native -DCMAKE_BUILD_TYPE=Debug -DUVSCHED_BUILD_CXX=ON
          -DLIBUV_SOURCE="$PWD/build/libuv" -DCHECK_SOURCE="$PWD/build/check"
      - name: Build
        run: cmake --build build/native --config Debug --parallel 4
      - name: Test
        run: ctest --test-dir build/native --build-config Debug --parallel 4 --output-on-failure --no-tests=error
