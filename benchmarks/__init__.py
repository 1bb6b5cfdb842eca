"""Speed and calibration measurements. Run them with `python -m benchmarks.run`."""
