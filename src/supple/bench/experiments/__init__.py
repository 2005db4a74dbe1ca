"""One module for each `supple experiment`, with `run(options)`."""
