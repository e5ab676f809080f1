#!/usr/bin/env bash
# Installs the build, and builds an outside project from the manual's own words. Usage: installed_test.sh BUILD MANUAL
set -euo pipefail
build=$1 manual=$2
examples=$(dirname "${BASH_SOURCE[0]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for example in "$examples"/*.cpp; do
    if [[ $example != *_test.cpp && $(<"$manual") != *"$(<"$example")"* ]]; then
        echo "$manual does not show $example as it is"
        exit 1
    fi
done

cmake --install "$build" --prefix "$work/prefix" >/dev/null
mkdir "$work/outside"
awk '/^```/ { inside = /cmake/; next } inside' "$manual" >"$work/outside/CMakeLists.txt"
examples=$(realpath "$examples") manual=$(realpath "$manual")
cd "$work"
cp "$examples/analysis.cpp" outside/main.cpp
cmake -S outside -B outside/build -DCMAKE_PREFIX_PATH="$work/prefix"
for example in analysis files; do
    cp "$examples/$example.cpp" outside/main.cpp
    cmake --build outside/build
    outside/build/app
done

# The manual's link line, and the shorter one that exported programs give.
library=$(find "$work/prefix" -name libbufscope_core.a)
export CPLUS_INCLUDE_PATH=$work/prefix/include LIBRARY_PATH=${library%/*}
cp "$examples/files.cpp" main.cpp
awk '/^```/ { inside = /```sh/; next } inside' "$manual" | bash -e
./a.out
c++ -std=c++20 "$examples/mapping.cpp" -lbufscope_memory -lbufscope_backends -lbufscope_core -lfmt
./a.out

printf 'alloc a u8 1\nfill a 1\nexpect a 1\n' | prefix/bin/bufscope-cli run -
