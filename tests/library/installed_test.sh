#!/usr/bin/env bash
# Installs the build, and builds an outside project from the manual's own words. Usage: installed_test.sh BUILD MANUAL
set -euo pipefail
build=$1 manual=$2
examples=$(dirname "${BASH_SOURCE[0]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for example in "$examples"/*.cpp; do
    if [[ $(<"$manual") != *"$(<"$example")"* ]]; then
        echo "$manual does not show $example as it is"
        exit 1
    fi
done

cmake --install "$build" --prefix "$work/prefix" >/dev/null
mkdir "$work/outside"
awk '/^```/ { inside = /cmake/; next } inside' "$manual" >"$work/outside/CMakeLists.txt"
cp "$examples/mapping.cpp" "$work/outside/main.cpp"
cmake -S "$work/outside" -B "$work/outside/build" -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/outside/build"
cd "$work"
outside/build/app
printf 'alloc a u8 1\nfill a 1\nexpect a 1\n' | prefix/bin/bufscope-cli run -
