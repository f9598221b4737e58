"""The web app. Its pages call the same operations as every other door."""
