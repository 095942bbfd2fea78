# Sourced after cmake/packages.sh by the scripts that build the examples.

# example_packages: get what building the examples needs.
example_packages() {
  local checkout
  checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
  need "${LIBRARY_PACKAGES[@]}" g++ libzstd-dev libjansson-dev libhiredis-dev libsqlite3-dev redis-tools
  # Debian 12 has llhttp only as C sources, in a package that depends on Node.js.
  pkg-config --exists libllhttp || unpack node-llhttp "$checkout/build/llhttp"
}

# example_test_packages: and what only their tests need.
example_test_packages() {
  example_packages
  need jq
  # Installing it would start a server.
  command -v promtool >/dev/null ||
    unpack prometheus "$(dirname "${BASH_SOURCE[0]}")/../build/prometheus"
}

# node_packages: get Node.js, and set NODE_HEADERS to the headers that go with it.
node_packages() {
  command -v node >/dev/null || need nodejs
  NODE_HEADERS=$(node -p 'path.resolve(process.execPath, "../../include/node")')
  [ -f "$NODE_HEADERS/node_api.h" ] || need libnode-dev
}

# node_gyp_packages: also set NODE_GYP, to the copy in npm if there is one.
node_gyp_packages() {
  node_packages
  NODE_GYP=$NODE_HEADERS/../../lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js
  [ -x "$NODE_GYP" ] || { need node-gyp && NODE_GYP=node-gyp; }
}

# shared_node_packages: set SHARED_NODE to a Node.js that loads libuv.so, which
# the official builds do not. The machine's own node is never replaced.
shared_node_packages() {
  local prefix
  prefix=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/nodejs
  command -v node >/dev/null || need nodejs
  SHARED_NODE=${SHARED_NODE:-$(command -v node)}
  [[ $(ldd "$SHARED_NODE" 2>/dev/null) != *libuv.so* ]] || return 0

  SHARED_NODE=$prefix/bin/node
  [ ! -x "$SHARED_NODE" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This node has libuv linked in. Name one that loads libuv.so in SHARED_NODE," \
      "or install micromamba, which can get conda-forge's." >&2
    return 1
  fi
  echo "Installing conda-forge's Node.js in $prefix" >&2
  micromamba create -q -y -p "$prefix" -c conda-forge nodejs >&2
}
