"""What waits for a person: how each item is shown, and what their decision does."""
