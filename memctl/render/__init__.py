"""Results, warnings and errors as text, for each audience.

`wording` turns the parts of a message into words. Each audience has a small subclass of it:
`command_line`, `mcp` and `memory_tool`. `records` and `paging` lay out records.
"""
