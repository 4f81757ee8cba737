include "_products.pyx"
