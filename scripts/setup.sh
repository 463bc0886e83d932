#!/bin/sh
# For the Makefile: `venv LOCK` fills .venv, `sandbox` sees that tests can be sealed, `tool` installs fixmill.
set -eu

fail() {
    echo "$*" >&2
    exit 2
}

# Asks first, unless this is root or CI.
install_system_package() {
    for manager in "apt-get install -y --no-install-recommends" "dnf install -y" "pacman -S --noconfirm" "zypper install -y" "apk add" ""; do
        [ -n "$manager" ] || fail "fixmill needs $1. Install it, and run this again."
        command -v "${manager%% *}" >/dev/null && break
    done
    sudo=
    [ "$(id -u)" = 0 ] || sudo="sudo "
    if [ -n "$sudo" ] && [ -z "${CI:-}" ]; then
        printf 'fixmill needs %s. Run `%s`? [y/N] ' "$1" "$sudo$manager $1" >&2
        read -r answer || answer=
        case $answer in [yY]*) ;; *) fail "Nothing was installed. Run that command yourself, then this again." ;; esac
    fi
    case $manager in apt-get*) $sudo apt-get update -qq ;; esac
    $sudo env DEBIAN_FRONTEND=noninteractive $manager "$1" >/dev/null
}

find_python() {
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    fail "fixmill needs Python 3.11 or later. Install it, or name it: make PYTHON=/path/to/python3"
}

make_venv() {
    if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
        find_python
        "$python" -c 'import ensurepip' 2>/dev/null || install_system_package python3-venv
        "$python" -m venv .venv
    fi
    echo "Installing $1 into .venv" >&2
    pip=".venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps"
    $pip --require-hashes -r "$1"
    $pip --no-build-isolation --editable .
}

find_sandbox() {
    command -v git >/dev/null || install_system_package git
    if [ "$(uname)" != Linux ]; then
        docker info >/dev/null 2>&1 || fail "fixmill needs Docker on this system. Start Docker, and run this again."
    elif ! command -v bwrap >/dev/null && ! docker info >/dev/null 2>&1; then
        install_system_package bubblewrap
    fi
}

# Isolated, since the names of its packages are common words.
install_tool() {
    if command -v uv >/dev/null; then
        uv tool install --reinstall .
    else
        find_python
        command -v pipx >/dev/null || install_system_package pipx
        pipx install --force --python "$(command -v "$python")" .
    fi
    command -v fixmill >/dev/null || echo 'To use it in this shell, run: export PATH="$HOME/.local/bin:$PATH"' >&2
}

case $1 in
tool) install_tool ;;
venv) make_venv "$2" ;;
sandbox) find_sandbox ;;
esac
