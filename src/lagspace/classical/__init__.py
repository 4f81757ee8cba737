"""The classical correlation-integral tools."""
