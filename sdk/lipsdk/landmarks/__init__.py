"""Frames to one face."""
