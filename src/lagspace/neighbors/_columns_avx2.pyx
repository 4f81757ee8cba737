include "_columns.pyx"
