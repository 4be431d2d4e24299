# shellcheck shell=bash
# What the scripts share: the lists of packages, installing those that are missing, and configuring a build.
# Sourcing this file moves to the top of the checkout.

caller_folder=$PWD
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cd "$root" || exit

venv=${SPOTWELD_VENV:-$root/.venv}

# With paths relative to the checkout, every clone shares one compiler cache.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=true

say() { printf '\n== %s\n' "$*"; }

# Prints a command, then runs it.
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# Prints a path from the command line so that it holds at the top of the checkout.
from_caller() {
  if [[ $1 == /* ]]; then echo "$1"; else echo "$caller_folder/$1"; fi
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

install_debian() {
  if ! command -v dpkg-query >/dev/null; then
    say "This is not Debian. Going on, with your own versions of: $*"
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing Debian packages: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-remove \
    --no-install-recommends "${missing[@]}"
}

install_build_packages() {
  local boost=libboost-dev
  # Debian 12 has a newer Boost than its default, but the two conflict, so one that is installed stays.
  if grep -qsx VERSION_CODENAME=bookworm /etc/os-release && ! is_installed libboost1.74-dev; then
    boost=libboost1.81-dev
  fi
  install_debian g++ cmake ninja-build ccache lld pkgconf llvm-19-dev libzstd-dev libtbb-dev "$boost" \
    libsleef-dev libfmt-dev libcli11-dev nlohmann-json3-dev libfast-float-dev zlib1g-dev libzip-dev \
    libblosc-dev libisal-dev libxxhash-dev libsimdjson-dev libutf8proc-dev libopenblas-serial-dev libhwy-dev \
    libre2-dev libpcre2-dev libcctz-dev libprotozero-dev liblz4-dev libcurl4-openssl-dev \
    libhdf5-dev liblzf-dev tzdata "$@"
}

install_test_packages() { install_build_packages libgtest-dev libgmock-dev python3-venv python3-dev patchelf xz-utils graphviz strace; }

# Prints the requirements in a file, one a line.
requirements_in() { grep -v -e '^#' -e '^$' "$1"; }

pip_install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

# Takes requirements such as numpy or ruff==1.0.
install_python() {
  if [[ ! -x $venv/bin/pip ]]; then
    say "Making a Python environment in $venv"
    /usr/bin/python3 -m venv "$venv"
  fi
  if pip_install --no-index "$@" 2>/dev/null; then return; fi
  say "Installing Python packages into $venv: $*"
  pip_install --prefer-binary "$@"
}

install_requirements() {
  local requirements
  mapfile -t requirements < <(requirements_in "$1")
  install_python "${requirements[@]}"
}

# Takes a requirement such as duckdb==1.2.0. Installs it alone, beside the environment's own version, and prints
# the folder for PYTHONPATH.
install_beside() {
  local folder=$venv/beside/${1/==/-}
  if [[ ! -e $folder/complete ]]; then
    say "Installing $1 into $folder" >&2
    rm -rf "$folder"
    pip_install --no-deps --only-binary :all: --target "$folder" "$1" >&2 || return
    touch "$folder/complete"
  fi
  echo "$folder"
}

# Takes a build folder and CMake options. SPOTWELD_WERROR=ON in the environment makes warnings errors.
configure() {
  local folder=$1
  shift
  [[ -f $folder/build.ninja ]] || set -- -G Ninja -DCMAKE_CXX_COMPILER=g++ "$@"
  cmake -S . -B "$folder" --log-level=WARNING ${SPOTWELD_WERROR:+"-DSPOTWELD_WERROR=$SPOTWELD_WERROR"} "$@"
}

# Configures build/ with the options given. A new one leaves out the tests, and so needs no GoogleTest.
configure_release() {
  [[ -f build/build.ninja ]] || set -- -DCMAKE_BUILD_TYPE=Release -DSPOTWELD_TESTS=OFF "$@"
  configure build "$@"
}

# Takes a name and packages of conda-forge's. Installs them into the user's cache folder, and prints where.
# Without micromamba it prints nothing.
install_conda() {
  local name=$1 prefix=${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/spotweld/$1
  shift
  if [[ ! -e $prefix/complete || $(<"$prefix/complete") != "$*" ]]; then
    if ! command -v micromamba >/dev/null; then
      say "There is no micromamba to install $name" >&2
      return
    fi
    say "Installing $name into $prefix" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return
    echo "$*" >"$prefix/complete"
  fi
  echo "$prefix"
}

# Prints where Arrow's C++ libraries are, if they can be had. SPOTWELD_ARROW names an installation of your own.
install_arrow() {
  local version=23.0.1
  echo "${SPOTWELD_ARROW:-$(install_conda "arrow-$version" "libarrow-acero=$version" "libarrow-gandiva=$version" \
    "libarrow-substrait=$version")}"
}

# Adds the DuckDB extension and the Acero example to the options given. The Python environment must exist.
configure_with_engines() {
  local arrow
  arrow=$(install_arrow)
  configure_release -DSPOTWELD_DUCKDB=ON -DPython_EXECUTABLE="$venv/bin/python" -DSPOTWELD_ARROW="$arrow" \
    -DSPOTWELD_EXAMPLES=ON "$@"
}

configure_everything() { configure_with_engines -DSPOTWELD_PYTHON=ON -DSPOTWELD_TESTS=ON -DSPOTWELD_BENCH=ON; }

# Runs a GoogleTest binary, with the options given, as one shard for each core.
run_sharded() {
  local shard shards jobs=() job status=0
  shards=$(nproc)
  printf '\n$ %s, in %s shards\n' "$*" "$shards"
  for ((shard = 0; shard < shards; ++shard)); do
    GTEST_TOTAL_SHARDS=$shards GTEST_SHARD_INDEX=$shard "$@" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job" || status=1; done
  return "$status"
}

# Takes a build folder, and targets unless all are wanted.
build() {
  local folder=$1
  shift
  say "Building ${*:-everything} in $folder/"
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" -- "$@"
}
