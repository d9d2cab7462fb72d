"""How the GPU search cuts the donors into tiles."""

TILE = 128
PADDING = -1e4  # The score of the places that fill up the last tile.
