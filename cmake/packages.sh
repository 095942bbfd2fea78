# Sourced by test/run, examples/run and bench/run.

# need PACKAGE...: install those of these Debian packages that are missing.
need() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "No apt here. If the build fails, install the equivalents of: $*" >&2
    return 0
  fi
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt: ${missing[*]}" >&2
  apt_as_root update
  apt_as_root install -y --no-install-recommends "${missing[@]}"
}

# unpack PACKAGE DIR: put a package's files in DIR without installing it, for
# packages that would pull in a runtime or start a service.
unpack() {
  local package=$1 dir=$2
  [ ! -d "$dir" ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "No apt here. Install the equivalent of: $package" >&2
    return 0
  fi
  echo "Unpacking $package into $dir" >&2
  apt_as_root update
  rm -rf "$dir.part"
  mkdir -p "$dir.part"
  (cd "$dir.part" && apt-get -qq -o APT::Sandbox::User=root download "$package" && dpkg -x ./*.deb . && rm ./*.deb) >&2
  mv "$dir.part" "$dir"
}

apt_as_root() {
  local sudo=()
  [ "$(id -u)" -eq 0 ] || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >/dev/null
}

# What the library itself needs.
LIBRARY_PACKAGES=(gcc libc6-dev make cmake pkg-config libuv1-dev)
# What uvsched-redis needs, and a server that starts no service.
REDIS_PACKAGES=(libhiredis-dev redis-tools)

# redis_tls_packages: what the tests of TLS need. Debian 12's hiredis has no TLS, so
# Debian 13's is unpacked into build/hiredis, from apt's mirror but with lists of its own.
redis_tls_packages() {
  local dir=$PWD/build/hiredis keys=/usr/share/keyrings/debian-archive-keyring.gpg mirror=
  need openssl libssl-dev
  if pkg-config --exists hiredis_ssl || [ -d "$dir" ]; then
    return 0
  fi
  if command -v apt-get >/dev/null; then
    apt_as_root update
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  fi
  if [ -z "$mirror" ]; then
    echo "This hiredis has no TLS, so only the refusal of TLS is tested." >&2
    return 0
  fi
  echo "Unpacking Debian 13's libhiredis-dev into $dir" >&2
  rm -rf "$dir.part"
  mkdir -p "$dir.part"/apt/lists/partial
  (
    cd "$dir.part" || exit
    echo "deb [signed-by=$keys] $mirror trixie main" >apt/sources.list
    apt=(apt-get -qq -o APT::Sandbox::User=root -o Dir::Etc::SourceList="$PWD/apt/sources.list"
      -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt")
    "${apt[@]}" update && "${apt[@]}" download libhiredis-dev/trixie && dpkg -x ./*.deb . && rm -r apt ./*.deb
  ) >&2
  mv "$dir.part" "$dir"
}
