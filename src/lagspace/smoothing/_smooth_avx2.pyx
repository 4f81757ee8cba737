include "_smooth.pyx"
