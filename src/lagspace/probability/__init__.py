"""Conditional probabilities and the indicators made of them."""
