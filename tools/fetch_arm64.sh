#!/usr/bin/env bash
# fetch_arm64.sh <directory>: unpacks Debian 12's arm64 builds of the tests' libraries there. Some of
# them cannot be installed beside the host's own.
set -euo pipefail
[[ ! -e $1/unpacked ]] || exit 0
mkdir -p "$1/lists/partial"
cd "$1"

apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDir::State::Lists="$PWD/lists"
  -oDir::Cache="$PWD" -oDir::State::status=/dev/null -oAPT::Sandbox::User="$(id -un)")
"${apt[@]}" update
"${apt[@]}" download libgtest-dev libgmock-dev libgflags-dev libgflags2.2 libgoogle-glog-dev \
  libgoogle-glog0v6 libmpfr-dev libmpfr6 libgmp-dev libgmp10 libunwind-dev libunwind8 liblzma5
for package in *.deb; do dpkg-deb -x "$package" .; done
touch unpacked
