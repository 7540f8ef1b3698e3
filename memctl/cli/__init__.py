"""The command line: each command parses its arguments, calls the Store and renders the result."""

from memctl.cli.deferred import import_without

# Typer needs these only to open a browser or an editor, and to install completion.
import_without("typer", deferred=("platform", "subprocess", "shellingham"))
