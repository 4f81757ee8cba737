include "_kalman.pyx"
