"""Optimised reconstruction spaces, and models fitted by conditional probability."""
