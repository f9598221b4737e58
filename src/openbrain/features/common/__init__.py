"""What the other features share: filters, finding a memory, and how it is shown."""
