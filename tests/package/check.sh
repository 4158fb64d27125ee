#!/usr/bin/env bash
# Installs Dagr into a scratch folder and uses it from there, as the README says to.
#   check.sh SOURCE_DIR BUILD_DIR
set -euo pipefail
source_dir=$1 build_dir=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# The first fenced block of a language in a Markdown file.
fenced_block() {
    awk -v fence="\`\`\`$1" '$0 == fence { inside = 1; next } inside && /^```/ { exit } inside' "$2"
}

cmake --install "$build_dir" --prefix prefix >/dev/null
lib=$(dirname "$(find "$PWD/prefix" -name libdagr.a)")
export LD_LIBRARY_PATH=$lib PKG_CONFIG_PATH=$lib/pkgconfig

echo "The libraries export what the header declares, and nothing else"
grep -ohE '^DAGR_API [^(]*\(' prefix/include/dagr/*.h | grep -oE 'dagr_\w+\($' | tr -d '(' | sort >declared
nm -D --defined-only -j "$lib/libdagr.so" | sort | diff declared - || fail "shared library"
nm -g --defined-only -j "$lib/libdagr.a" | grep -v -e ':$' -e '^$' | sort | diff declared - ||
    fail "static library"

echo "The shared library needs libc alone"
readelf -d "$lib/libdagr.so" | grep NEEDED | grep -vE '\[(libc|ld-linux.*)\.so' && fail "dependencies"

echo "The README's program prints what the README says, however it is built"
fenced_block c "$source_dir/README.md" >readme.c
fenced_block text "$source_dir/README.md" >expected
[ -s expected ] || fail "the README shows no output"
read -ra flags < <(pkg-config --cflags --libs dagr)
cc -std=c11 -Wall -Wextra -Wpedantic -Werror readme.c "${flags[@]}" -o readme
cmake -S "$source_dir/tests/package/consumer" -B consumer -DCMAKE_PREFIX_PATH="$PWD/prefix" \
    -DREADME_PROGRAM="$PWD/readme.c" >/dev/null
cmake --build consumer >/dev/null
for program in ./readme consumer/readme_shared consumer/readme_static; do
    "$program" | diff expected - || fail "$program"
done

echo "The installed command finds its library and its collector"
LD_LIBRARY_PATH='' prefix/bin/dagr record -- consumer/readme_static 2>&1 | grep "3 Dagr tasks" >/dev/null ||
    fail "dagr record"

echo "The header works from C++"
consumer/from_cpp || fail "from_cpp"
