"""What assistants work with: context packs, sessions, rules, and distilled conversations."""
