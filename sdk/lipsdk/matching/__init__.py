"""Features to one of a person's own phrases."""
