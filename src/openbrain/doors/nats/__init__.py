"""NATS: every remote operation by request and reply."""
