"""Speed and accuracy on problems drawn at random. Run `python -m benchmarks.sweep --help`."""
