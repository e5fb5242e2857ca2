"""Log probabilities to text."""
