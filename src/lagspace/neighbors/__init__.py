"""Pair counts and nearest neighbours."""
