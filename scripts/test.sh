#!/bin/sh
# Set up an environment and run the tests. Arguments go to pytest.
set -eu
. "$(dirname "$0")/environment.sh"
prepare_environment "[dev]"
cd "$top"

apt_install() {
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq "$1" >&2
}

if ! python scripts/pg_server.py; then
    echo "Installing PostgreSQL, which the tests start on loopback." >&2
    if command -v apt-get >/dev/null; then
        apt_install postgresql
    elif command -v micromamba >/dev/null; then
        micromamba create -qy -p "$venv/postgresql" -c conda-forge postgresql >&2
    else
        brew install postgresql@17 >&2
    fi
fi
if ! python scripts/chromium.py; then
    echo "Installing Chromium, in which the tests open the browser view." >&2
    if command -v apt-get >/dev/null; then
        apt_install chromium
    else
        echo "Install Chromium or Chrome, and put it on PATH or name it in CHROMIUM." >&2
    fi
fi
exec python -m pytest -n auto "$@"
