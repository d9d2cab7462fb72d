"""The Google QUEST solution."""
