#!/bin/sh
# Set up an environment and run the tests. Arguments go to pytest.
set -eu
. "$(dirname "$0")/environment.sh"
prepare_environment "[dev]"
cd "$top"

sudo=$([ "$(id -u)" = 0 ] || echo sudo)
apt_install() {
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
if ! PATH="$PATH:/usr/sbin" command -v sshd >/dev/null; then
    echo "Installing OpenSSH's server, which the tests start on loopback." >&2
    if command -v apt-get >/dev/null; then
        # While this file exists, Debian and Ubuntu do not start the system's SSH service.
        $sudo mkdir -p /etc/ssh
        $sudo touch /etc/ssh/sshd_not_to_be_run
        apt_install openssh-server
        echo "Its service stays off until you remove /etc/ssh/sshd_not_to_be_run." >&2
    else
        echo "Install OpenSSH's server, and put sshd on PATH." >&2
    fi
fi
exec python -m pytest -n auto "$@"
