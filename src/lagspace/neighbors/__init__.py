"""Pair counts, weighted pair sums and nearest neighbours."""
