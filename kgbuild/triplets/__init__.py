"""Knowledge from a language model: asking, caching, parsing, and joining it to PrimeKG."""
