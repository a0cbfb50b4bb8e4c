"""Vocabularies, PrimeKG, the map between them, and the pack that holds all three."""
