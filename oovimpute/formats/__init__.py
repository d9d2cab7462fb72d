"""Words and arrays, from and to files. Nothing here knows of results."""
