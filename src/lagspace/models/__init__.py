"""Candidate models of a series."""
