"""What the words around a word say of it."""
