"""Looking after a store: its state, its jobs, its models and its scores."""
