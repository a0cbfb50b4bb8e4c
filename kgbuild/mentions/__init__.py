"""What the text around a mention says about it."""
