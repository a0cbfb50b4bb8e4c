"""The two classic systems, which share their parse, candidates, features and classifiers."""
