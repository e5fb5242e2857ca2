"""Takes to a profile."""
