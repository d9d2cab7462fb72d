"""The default method: blend donors found by spelling with what the context predicts, calibrated on each run."""
