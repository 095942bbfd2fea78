# Sourced by test/ports/run: sources, cross compilers and wine, all kept in build/ports.
ports=$PWD/build/ports
sources=$ports/sources
tools=$ports/tools
zig_headers=$tools/zig/lib/zig/libc/include
mkdir -p "$sources" "$tools"

# fetch_source PACKAGE: Debian's source, in $sources/PACKAGE. The lists of packages
# are its own, so the system needs no deb-src line.
fetch_source() {
  local dir=$sources/apt keys=/usr/share/keyrings/debian-archive-keyring.gpg mirror
  local apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceList="$dir/sources.list"
    -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$dir/lists" -o Dir::Cache="$dir")
  [ ! -d "$sources/$1" ] || return 0
  need dpkg-dev
  if [ ! -e "$dir/updated" ]; then
    apt_as_root update
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mkdir -p "$dir/lists/partial"
    echo "deb-src [signed-by=$keys] $mirror bookworm main" >"$dir/sources.list"
    "${apt[@]}" update
    touch "$dir/updated"
  fi
  echo "Fetching the source of $1" >&2
  (cd "$dir" && "${apt[@]}" source --download-only "$1" && dpkg-source -q --no-check -x "$1"_*.dsc "$1") >/dev/null
  mv "$dir/$1" "$sources/$1"
}

# Prints the path of a libuv that waits in poll(), and so has no epoll descriptor.
libuv_with_poll() {
  local dir=$sources/libuv-poll
  if [ ! -d "$dir" ]; then
    cp -r "$sources/libuv1" "$dir"
    sed -i 's|"uv/linux.h"|"uv/posix.h"|' "$dir/include/uv/unix.h"
    sed -i -E '/^(int|void) uv__(platform_loop_init|platform_loop_delete|io_fork)\(/,/^}/d' "$dir/src/unix/linux-core.c"
    sed -i 's|unix/epoll.c|unix/posix-poll.c|; s|unix/linux-inotify.c|unix/no-fsevents.c|' "$dir/CMakeLists.txt"
  fi
  echo "$dir"
}

# zig_for TARGET: $tools/cc-TARGET, zig-ar and zig-ranlib. CMake wants one word for each.
zig_for() {
  local zig=$tools/zig/bin/zig tool
  if [ ! -x "$zig" ]; then
    command -v micromamba >/dev/null || { echo "$name needs micromamba, to get zig from conda-forge." >&2 && exit 1; }
    micromamba create -q -y -p "$tools/zig" -c conda-forge zig=0.15.2
  fi
  export ZIG_{GLOBAL,LOCAL}_CACHE_DIR=$tools/zig-cache
  for tool in "cc-$1:cc -target $1" zig-ar:ar zig-ranlib:ranlib; do
    printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$zig" "${tool#*:}" >"$tools/${tool%%:*}"
    chmod +x "$tools/${tool%%:*}"
  done
}

# One server for the whole run, which saves seconds for each program.
start_wine() {
  # Without the preloader, a process now and then finds its fixed addresses taken.
  need wine wine64 wine64-preloader
  export WINEPREFIX=$tools/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=d'
  mkdir -p "$WINEPREFIX"
  wineserver --persistent=60 || true
  # The server has gone by itself if other ports ran after Windows.
  trap 'wineserver --kill || true' EXIT
  wineboot --init >/dev/null 2>&1
}

# jq_for_wine COMPILER: the tests of traces read them with jq.
jq_for_wine() {
  local jq=$WINEPREFIX/drive_c/windows/jq.exe
  [ ! -e "$jq" ] || return 0
  need autoconf automake libtool bison flex
  fetch_source jq
  (
    cd "$sources/jq"
    autoreconf -i
    ./configure --host=x86_64-w64-mingw32 CC="$1" CFLAGS=-O1 --without-oniguruma \
      --disable-{shared,docs,valgrind} --enable-all-static
    make -j "$(nproc)" LIBS="-lshlwapi -lpthread"
  ) >"$ports/jq.log" 2>&1 || { tail "$ports/jq.log" >&2 && exit 1; }
  cp "$sources/jq/jq.exe" "$jq"
}
