"""Reading and enrolling at a camera."""
