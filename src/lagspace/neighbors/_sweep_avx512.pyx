include "_sweep.pyx"
