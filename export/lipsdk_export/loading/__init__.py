"""Loading a user's own network, weights and tokens."""
