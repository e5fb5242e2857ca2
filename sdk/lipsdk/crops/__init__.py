"""A face to the model's input."""
