"""What users pass, checked once and turned into a problem. Nothing here changes their arrays."""
