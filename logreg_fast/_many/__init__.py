"""Many models in one call: groups, resamples, labels and association scans."""
