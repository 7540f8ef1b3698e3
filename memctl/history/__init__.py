"""Time: what was believed when and why, putting it right, and erasing it."""
