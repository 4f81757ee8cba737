include "_leaf.pyx"
