"""The command line: parse, call the Store, render."""
