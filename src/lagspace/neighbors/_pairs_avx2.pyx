include "_pairs.pyx"
