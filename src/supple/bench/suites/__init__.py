"""One module for each `supple bench` suite, with `TARGETS` and `measure(options)`."""
