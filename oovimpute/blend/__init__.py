"""The default method, in stages: candidates, features, ranker, confidence and correction."""
