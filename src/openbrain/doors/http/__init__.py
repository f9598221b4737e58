"""What every HTTP door stands on: the gate, REST, OAuth, and calls of operations."""
