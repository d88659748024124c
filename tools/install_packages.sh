#!/usr/bin/env bash
# install_packages.sh build|lint|clang|neon: installs the Debian or Ubuntu packages that are missing.
set -euo pipefail

case "${1:-}" in
  build)
    packages=(cmake g++ pkg-config python3-venv libgtest-dev libgmock-dev libgflags-dev
      libgoogle-glog-dev libmpfr-dev libbenchmark-dev)
    # The benchmark's peers, and an emulator for a CPU without AVX.
    [[ $(uname -m) != x86_64 ]] || packages+=(libeigen3-dev libxsimd-dev libdnnl-dev libsleef-dev qemu-user)
    ;;
  clang) packages=(clang-19 libclang-rt-19-dev libomp-19-dev) ;;
  neon) packages=(g++-aarch64-linux-gnu qemu-user) ;;
  lint) packages=(clang-format-14 clang-tidy-14) ;;
  *)
    echo "usage: $0 build|lint|clang|neon" >&2
    exit 2
    ;;
esac

if ! command -v apt-get >/dev/null; then
  echo "There is no apt-get here; going on as if the like of these were installed: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}"
as_root=(env)
((EUID == 0)) || as_root=(sudo env)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
