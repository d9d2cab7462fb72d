"""The published method and the blend's other rivals."""
