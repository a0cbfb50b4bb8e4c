"""Temporal labels, the pairs to classify, consistent timelines, and scores."""
