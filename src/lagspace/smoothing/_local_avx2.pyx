include "_local.pyx"
