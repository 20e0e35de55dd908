"""`logit` and its result. pandas and formulaic are imported on first use."""
