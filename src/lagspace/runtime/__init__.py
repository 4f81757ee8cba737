"""Workers, seeds, progress and the choice of instruction set."""
