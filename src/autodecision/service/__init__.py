"""The local service: a Temporal server and a worker, started on demand."""
