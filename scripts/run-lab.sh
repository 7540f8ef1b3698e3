#!/bin/sh
# Play the lab's two scenarios through the hooks, in temporary workspaces. --bob uses Bob Shell.
set -eu
. "$(dirname "$0")/environment.sh"
prepare_environment
exec python "$top/scripts/lab.py" "$@"
