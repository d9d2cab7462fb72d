"""The table words that are spelled like a word."""
