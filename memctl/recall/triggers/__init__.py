"""Which records a tool call brings back: by a file, a command or an error."""
