"""Jigsaw's Toxic Comment Classification Challenge."""
