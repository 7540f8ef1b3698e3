"""Memory coming in from other tools, and going out as JSON Lines."""
