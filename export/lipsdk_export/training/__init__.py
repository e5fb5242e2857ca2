"""Pretraining a model on a clip list."""
