"""The table of vectors, where it comes from, and how its words are written."""

from oovimpute.vectors.table import Vectors

__all__ = ["Vectors"]
