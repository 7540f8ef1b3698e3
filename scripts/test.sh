#!/bin/sh
# Set up an environment and run the tests. Arguments go to pytest.
set -eu
. "$(dirname "$0")/environment.sh"
prepare_environment "[dev]"
cd "$top"
exec python -m pytest -n auto "$@"
