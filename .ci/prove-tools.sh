# shellcheck shell=bash
# The steps that the checks in .ci/prove are made of: fetch, build, install, test.

WORK=${PROVE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/logreg_fast/prove}
VERSION=$(<.python-version)
PYTHON="python=$VERSION.*=*_cp${VERSION/./}" # the build that has the GIL
# The helpers that Cython generates have unused parameters.
WARNINGS="-DNDEBUG -fwrapv -Wall -Wextra -Wno-unused-parameter"
ZIG="python-zig cc"

fail() {
    echo "$1" >&2
    exit 1
}

need() { # program, Debian package
    command -v "$1" >/dev/null || fail "$1 is missing. On Debian: apt-get install $2"
}

# Builds and test runs go through PROVE_WITH, a command prefix such as `nice`.
heavy() {
    ${PROVE_WITH:-} "$@"
}

# Prints the folder of an environment from conda-forge, which is made on first use.
conda_env() { # specifications, [platform]
    local platform=${2:-linux-64} specifications
    local prefix=$WORK/conda/$platform-${1//[^a-z0-9]/_}
    read -ra specifications <<<"$1"
    {
        flock 8 # another check may be making it
        if [[ ! -e $prefix/.complete ]]; then
            CONDA_OVERRIDE_OSX=11.0 micromamba create -qy -p "$prefix" --platform "$platform" \
                --override-channels -c conda-forge "${specifications[@]}" >&2
            touch "$prefix/.complete"
        fi
    } 8>"$WORK/conda.lock"
    echo "$prefix"
}

# Puts the tools on PATH, makes the sdist, and copies its tests to where no source shadows a wheel.
set_up() {
    command -v micromamba >/dev/null || fail "micromamba is missing: see docs/platforms.md."
    need g++ g++
    mkdir -p "$WORK"
    PATH=$(conda_env "$PYTHON uv ccache actionlint shellcheck")/bin:$PATH
    uv pip install -q --python "$(command -v python)" \
        abi3audit auditwheel cibuildwheel Cython patchelf setuptools ziglang
    export CCACHE_DIR=$WORK/ccache

    rm -rf "$WORK"/{source,dist}
    mkdir -p "$WORK/source/clone"
    git ls-files -z --cached --others --exclude-standard |
        tar -c --null --ignore-failed-read -T - | tar -x -C "$WORK/source/clone"
    heavy uv build -q --sdist -o "$WORK/dist" "$WORK/source/clone"
    unpack_sdist suite
    rm -r "$WORK"/source/suite/logreg_fast*
}

unpack_sdist() { # name
    rm -rf "$WORK/source/$1"
    mkdir "$WORK/source/$1"
    tar -xf "$WORK"/dist/*.tar.gz -C "$WORK/source/$1" --strip-components 1
}

# Prints the lowest version that pyproject.toml allows, as a pin.
oldest() { # package
    grep -om1 "\"$1>=[0-9.]*" pyproject.toml | sed 's/"//; s/>=/==/'
}

# Builds WHEEL from the sdist, with CC and CFLAGS. A warning from Cython or the compiler fails it.
build() { # name, Python specification
    local out=$WORK/dist/$1 compiler=${CC:-ccache gcc} python
    python=$(conda_env "$2")/bin/python
    unpack_sdist "$1"
    CC=$compiler LDSHARED="$compiler -shared" CFLAGS="$WARNINGS ${CFLAGS:-}" \
        heavy uv build --wheel --python "$python" -o "$out" "$WORK/source/$1" >"$out.log" 2>&1 ||
        fail "$(tail -n 40 "$out.log")"
    ! grep -Em10 -A2 '[0-9]: warning:|^warning: \S+:[0-9]' "$out.log" || fail "See $out.log"
    WHEEL=$(echo "$out"/*.whl)
}

cross_build() { # name, platform, folder of the target's Python.h
    # uv must inspect this Python before it poses as another platform's, and remembers the result.
    uv python find "$(conda_env "$PYTHON")/bin/python" >/dev/null
    _PYTHON_HOST_PLATFORM=$2 CFLAGS="-I$3" build "$1" "$PYTHON"
}

# Sets WHEEL to the one that would be published. It is built once a run.
release_wheel() {
    {
        flock 9
        if [[ ! -d $WORK/dist/repaired ]]; then
            build release "$PYTHON"
            auditwheel repair -w "$WORK/dist/repaired" "$WHEEL" 2>&1 | tail -n 1
        fi
    } 9>"$WORK/release.lock"
    WHEEL=$(echo "$WORK"/dist/repaired/*.whl)
}

# Installs WHEEL and the tests' requirements in a new environment. Nothing may be compiled.
install_wheel() { # name, Python specification, [pins...]
    local venv=$WORK/venv/$1
    uv venv -q --clear --python "$(conda_env "$2")/bin/python" "$venv"
    uv pip install -q --python "$venv" --only-binary :all: "$WHEEL${EXTRAS-[test]}" "${@:3}"
    "$venv/bin/python" -c 'import numpy, sys; print(sys.version, "| NumPy", numpy.__version__)'
}

# Unpacks WHEEL, and what the quick tests need, for a Python that cannot run here unaided.
install_foreign() { # name, platform as uv names it, [pins...]
    local site=$WORK/site/$1
    rm -rf "$site"
    uv pip install -q --target "$site" --python "$(command -v python)" --python-platform "$2" \
        --only-binary :all: -r pyproject.toml pytest scipy "${@:3}"
    python -m zipfile -e "$WHEEL" "$site"
}

pytest_with() { # command that starts pytest...
    (cd "$WORK/source/suite" && heavy "$@" -p no:cacheprovider)
}

# No compiler is on PATH.
run_tests() { # name, [arguments of pytest...]
    pytest_with env PATH="$WORK/venv/$1/bin" python -m pytest -n auto "${@:2}"
}

run_script() { # name, file in .ci, [its arguments...]
    heavy "$WORK/venv/$1/bin/python" -I ".ci/$2" "${@:3}"
}
