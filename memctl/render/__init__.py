"""Text, JSON and hints for each audience."""
