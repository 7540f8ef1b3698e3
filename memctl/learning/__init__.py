"""Take notes of conversations, and turn them into lasting memory."""
