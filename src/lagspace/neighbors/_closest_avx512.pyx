include "_closest.pyx"
