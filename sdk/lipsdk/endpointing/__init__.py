"""Crops to utterances."""
