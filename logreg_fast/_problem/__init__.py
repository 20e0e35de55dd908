"""The objective, and the passes over the data that it is made of."""
