"""Ways to minimise an objective. They see the data only through its passes."""
