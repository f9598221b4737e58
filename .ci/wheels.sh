#!/usr/bin/env bash
# Fail unless the lock and the package install from wheels alone wherever the README says they do.
# uv takes macOS to be version 13, unless MACOSX_DEPLOYMENT_TARGET names another.
set -euo pipefail
scratch=$1
# So that what others publish tomorrow does not fail today's commit.
locked_at=$(grep -o 'upload-time = "[0-9-]*' uv.lock | cut -d'"' -f2 | sort | tail -1)

# A dry run still wants an interpreter of the version that it plans for.
interpreter() {
    uv python find --no-project --system "$1" 2>/dev/null && return
    micromamba create --quiet --yes --prefix "$scratch/python$1" -c conda-forge "python=$1" >&2
    echo "$scratch/python$1/bin/python"
}

check() {
    local version=$1 python platform
    python=$(interpreter "$version")
    for platform in "${@:2}"; do
        echo "Python $version on $platform"
        UV_PROJECT_ENVIRONMENT="$scratch/never-made" uv sync --quiet --dry-run --locked --no-build \
            --no-install-project --all-extras --python "$python" --python-platform "$platform"
        # Without the lock, an installer takes the newest version, even if it has to compile that.
        local target=(--quiet --no-config --python "$python" --python-platform "$platform")
        uv pip compile "${target[@]}" --all-extras --exclude-newer "$locked_at" pyproject.toml |
            uv pip install "${target[@]}" --dry-run --no-build --no-deps --target "$scratch/empty" -r -
    done
}

others=(x86_64-pc-windows-msvc x86_64-manylinux_2_28 aarch64-manylinux_2_28)
for version in 3.11 3.12 3.13; do
    check $version x86_64-apple-darwin aarch64-apple-darwin "${others[@]}"
done
MACOSX_DEPLOYMENT_TARGET=14.0 check 3.14 aarch64-apple-darwin "${others[@]}"
