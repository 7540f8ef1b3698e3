#!/bin/sh
# Play three conversations against the hooks in a disposable workspace. --bob uses Bob Shell.
set -eu
. "$(dirname "$0")/environment.sh"
prepare_environment
exec python "$top/scripts/lab.py" "$@"
