"""Verdicts on a model."""
