"""One module per phase of the loop. Each asks a model, counts, and stores the result."""
