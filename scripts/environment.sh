# Sourced by the other scripts: makes .venv with this checkout installed, and puts it on PATH.
# The first argument names the extras, such as [dev].

prepare_environment() {
    top=$(cd "$(dirname "$0")/.." && pwd)
    venv=$top/.venv
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11 python ""; do
            "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
        done
        if [ -z "$python" ]; then
            echo "Python 3.11 or later is needed. Set PYTHON to its path." >&2
            exit 1
        fi
        "$python" -m venv --clear "$venv"
    fi
    wanted="$top $(cksum <"$top/pyproject.toml") ${1:-}"
    if ! grep -qF "$wanted" "$venv/installed" 2>/dev/null; then
        "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -e "$top${1:-}" >&2
        echo "$wanted" >>"$venv/installed"
    fi
    PATH=$venv/bin:$PATH
    export PATH
}
