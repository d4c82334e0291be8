# What the scripts and .ci/run share. They source it from the repository's root.
# shellcheck shell=bash

# shellcheck disable=SC2034 # the scripts use it
build_dir=$(realpath -m "${JOULES_BUILD_DIR:-build}")
venv=$PWD/.venv
PATH=$venv/bin:$PATH
# PyTorch is large, so every checkout shares one environment that holds it.
export JOULES_TORCH_ENV=${JOULES_TORCH_ENV:-$HOME/.cache/joules/torch}
export JOULES_LLAMA_DIR=${JOULES_LLAMA_DIR:-$HOME/.cache/joules/llama}

say() {
    printf '== %s\n' "$*" >&2
}

# The entries of the named lists in scripts/needs/.
needs() {
    local list
    for list; do
        sed -e 's/#.*//' -e '/^[[:space:]]*$/d' "scripts/needs/$list.txt"
    done
}

# Installs whichever Debian packages of the named lists are missing. Where it cannot, it says what
# to install and carries on, since the tools may have come from somewhere else.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu, so see to these yourself: $(needs "$@" | xargs)"
        return
    fi
    for package in $(needs "$@"); do
        dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    if [ "$(id -u)" -ne 0 ]; then
        as_root=(sudo)
        if ! sudo -n true 2>/dev/null && ! { [ -t 0 ] && sudo -v 2>/dev/null; }; then
            say "That needs root. If what follows fails, ask for: apt-get install ${missing[*]}"
            return
        fi
    fi
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    "${apt[@]}" update || say "Some package lists could not be updated"
    "${apt[@]}" -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}" </dev/null
}

# Installs the Python packages of the named lists into .venv, unless it has done so already. It
# upgrades up to the ceilings, so that an old .venv has what a fresh machine gets.
install_python_packages() {
    local list
    [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
    for list; do
        if [ -n "$(needs "$list")" ] && ! needs "$list" pip-ceilings | cmp -s - "$venv/$list.txt"; then
            say "Installing $(needs "$list" | xargs) into .venv"
            "$venv/bin/pip" install -q --disable-pip-version-check -r "scripts/needs/$list.txt" \
                --constraint scripts/needs/pip-ceilings.txt --upgrade --upgrade-strategy eager
            needs "$list" pip-ceilings >"$venv/$list.txt"
        fi
    done
    hash -r
}

# Installs the list "torch" into $JOULES_TORCH_ENV, unless it has done so already. conda-forge's
# CPU build is a fraction of the size of PyPI's, which brings CUDA with it.
install_torch() {
    local stamp=$JOULES_TORCH_ENV/torch.txt packages
    ! cmp -s scripts/needs/torch.txt "$stamp" || return 0
    mapfile -t packages < <(needs torch)
    say "Installing PyTorch ${packages[*]} into $JOULES_TORCH_ENV"
    if command -v micromamba >/dev/null; then
        local verb=create
        [ ! -d "$JOULES_TORCH_ENV/conda-meta" ] || verb=install
        micromamba "$verb" -y -q -p "$JOULES_TORCH_ENV" -c conda-forge \
            python=3.11 pytorch-cpu "${packages[@]}"
    else
        [ -x "$JOULES_TORCH_ENV/bin/python" ] || python3 -m venv "$JOULES_TORCH_ENV"
        "$JOULES_TORCH_ENV/bin/python" -m pip install -q torch "${packages[@]}"
    fi
    cp scripts/needs/torch.txt "$stamp"
}

# Puts llama-server, unless it is on PATH, and a small model into $JOULES_LLAMA_DIR.
install_llama() {
    if ! PATH=$JOULES_LLAMA_DIR/bin:$PATH command -v llama-server >/dev/null; then
        if ! command -v micromamba >/dev/null; then
            say "Without micromamba, put llama.cpp's llama-server on PATH yourself"
            return
        fi
        say "Installing llama.cpp into $JOULES_LLAMA_DIR"
        micromamba create -y -q -p "$JOULES_LLAMA_DIR" -c conda-forge 'llama.cpp=*=cpu*'
    fi
    if [ ! -e "$JOULES_LLAMA_DIR/model.gguf" ]; then
        say "Fetching a small language model into $JOULES_LLAMA_DIR"
        HF_HUB_DISABLE_TELEMETRY=1 "$venv/bin/python" scripts/make_test_model.py \
            "$JOULES_LLAMA_DIR/model.gguf"
    fi
}

# Unpacks Debian's Prometheus into .venv. Installing it would start a server on every interface.
unpack_prometheus() {
    local folder=$venv/prometheus package
    ! { command -v prometheus && command -v promtool; } >/dev/null || return 0
    say "Unpacking Prometheus into .venv"
    mkdir -p "$folder"
    # Newer releases keep promtool in a package of its own.
    for package in prometheus promtool; do
        if [ ! -x "$folder/usr/bin/$package" ] &&
            ! (cd "$folder" && apt-get -qq download "$package" && dpkg -x "$package"_*.deb .); then
            say "Could not fetch $package: run apt-get update, or put it on PATH yourself"
            return
        fi
        ln -sf "$folder/usr/bin/$package" "$venv/bin/"
    done
}

# Configures and builds in the folder $1. Further arguments go to CMake.
build_in() {
    local folder=$1 generator=()
    shift
    command -v cmake >/dev/null || install_python_packages pip-build
    if [ ! -e "$folder/CMakeCache.txt" ] && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
    cmake --build "$folder" --parallel "$(nproc)"
}
