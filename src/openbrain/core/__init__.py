"""What every operation shares: its declaration, the caller, the write path and jobs."""
