"""Have a model turn the notes of finished conversations into short records."""
