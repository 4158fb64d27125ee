#!/usr/bin/env bash
# Runs every linter, from the repository's root.
#   lint.sh BUILD_DIR
set -euo pipefail
build=$1

echo "clang-format"
git ls-files -z '*.[ch]' '*.[ch]pp' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror

echo "ruff and mypy"
[ -x "$build/venv/bin/pip" ] || python3 -m venv "$build/venv"
"$build/venv/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
"$build/venv/bin/ruff" check --quiet .
"$build/venv/bin/ruff" format --quiet --diff .
"$build/venv/bin/mypy" --no-error-summary bench/run.py bench/runner

echo "clang-tidy"
cmake -S . -B "$build" -DDAGR_UNITY=OFF -DDAGR_BUILD_TESTS=ON -DDAGR_BUILD_BENCH=ON >/dev/null
cmake --build "$build" --target perfetto_messages >/dev/null # for its header
run-clang-tidy -quiet -p "$build" >"$build/tidy.log" 2>&1 ||
    { grep -vE '^clang-tidy|warnings? generated' "$build/tidy.log"; exit 1; }
clang-tidy --quiet tests/package/consumer/from_cpp.cpp -- -std=c++20 -Iinclude

echo "includes point one way"
layers=(base trace graph cpu device cuda opencl memory api)
for ((i = 0; i + 1 < ${#layers[@]}; i++)); do
    above=$(IFS='|'; echo "${layers[*]:i+1}")
    if grep -rnE "#include \"($above)/" "src/${layers[i]}"; then
        exit 1
    fi
done
