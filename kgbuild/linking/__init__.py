"""From a mention to its concept."""
