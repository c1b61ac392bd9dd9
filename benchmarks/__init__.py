"""Speed, memory and error rates, measured. Run `python -m benchmarks --help`."""
