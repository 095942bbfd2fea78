# Sourced by each examples/NAME/run. Progress goes to stderr, results to stdout.
set -euo pipefail
export LC_ALL=C

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$CHECKOUT/build/examples
. "$CHECKOUT/cmake/packages.sh"
. "$CHECKOUT/examples/packages.sh"

# However the script ends, nothing that it started or wrote here outlasts it.
SCRATCH=$(mktemp -d)
clean_up() {
  local pid
  trap '' HUP INT TERM
  for pid in $(jobs -p); do stop "$pid" || true; done
  rm -rf "$SCRATCH"
}
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

say() { printf '%s\n' "$*" >&2; }

die() {
  say "examples/run: $*"
  exit 1
}

# build TARGET...: the programs land in $BUILD/examples/NAME/.
build() {
  example_packages
  say "Building $*"
  {
    cmake -S "$CHECKOUT" -B "$BUILD" -DCMAKE_BUILD_TYPE=RelWithDebInfo -DUVSCHED_BUILD_{CXX,EXAMPLES,REDIS}=ON &&
      cmake --build "$BUILD" --parallel "$(nproc)" --target "$@"
  } >"$SCRATCH/build.log" 2>&1 || {
    cat "$SCRATCH/build.log" >&2
    die "the build failed"
  }
}

# start VARIABLE COMMAND...: run it in the background, with its pid in VARIABLE.
start() {
  "${@:2}" &
  printf -v "$1" %s $!
}

# stop PID [SIGNAL]: signal it, and return its exit status once it has ended.
stop() {
  kill -s "${2-TERM}" "$1" 2>/dev/null || true
  wait "$1"
}

# has_socket PORT [STATE]: by the kernel's table, where 0A means listening.
has_socket() {
  grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ ${2-}" /proc/net/tcp /proc/net/tcp6
}

# free_port: print an unused one, below those that outgoing connections take.
free_port() {
  local port=$((20000 + RANDOM % 10000))
  while has_socket "$port"; do port=$((port + 1)); done
  echo "$port"
}

# await_port PID PORT: until that server listens.
await_port() {
  local deadline=$((SECONDS + 20))
  until has_socket "$2" 0A; do
    kill -0 "$1" 2>/dev/null || die "the server ended before it listened on port $2"
    [ "$SECONDS" -lt "$deadline" ] || die "nothing listens on port $2"
    sleep 0.05
  done
}
