#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that some jobs need, if any are missing.
#   setup.sh JOB...
set -euo pipefail

declare -A packages=(
    [build]="build-essential cmake"
    [examples]="pkg-config libopenblas-dev"
    [test]="libcmocka-dev pocl-opencl-icd ocl-icd-opencl-dev spirv-tools"
    [bench]="python3 clang libomp-dev libstarpu-dev libtbb-dev"
    [lint]="git clang-format clang-tidy python3-venv"
)

wanted=()
for job in "$@"; do
    read -ra names <<<"${packages[$job]}"
    wanted+=("${names[@]}")
done

if ! command -v apt-get >/dev/null; then
    echo "Not Debian or Ubuntu, so assuming that you have the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

# A package counts as installed if another provides it, as pkgconf does pkg-config.
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides},\n' | grep '^installed')
missing=()
for name in "${wanted[@]}"; do
    grep -qE " ${name}[, ]" <<<"$installed" || missing+=("$name")
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing ${missing[*]}"
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
