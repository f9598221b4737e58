"""Notes on three subjects that have nothing in common."""

from itertools import product

_SAID = {
    "kiln": (
        ("The celadon", "The tenmoku", "A shino", "The ash", "A copper red"),
        ("glaze crazed", "glaze ran", "glaze blistered", "glaze turned matt"),
        ("in the gas kiln", "on the kiln's top shelf"),
    ),
    "database": (
        ("The orders", "A billing", "The audit", "A sessions", "The search"),
        ("query timed out", "query deadlocked", "query needs an index", "query scans the table"),
        ("on the Postgres database", "in the replica database"),
    ),
    "football": (
        ("The striker", "Our goalkeeper", "The left winger", "A defender", "The captain"),
        ("scored", "was booked", "missed a penalty", "hurt an ankle"),
        ("in the football match", "at the football cup match"),
    ),
}
NOTES = {
    subject: [" ".join(words) + "." for words in product(*parts)]
    for subject, parts in _SAID.items()
}
ROWS = [{"text": text} for texts in NOTES.values() for text in texts]
