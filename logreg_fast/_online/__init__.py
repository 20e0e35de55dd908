"""Learning from one batch at a time, under a Laplace approximation of all the earlier rows."""
