"""Pydantic's findings as one sentence for a person or an assistant."""

from collections.abc import Collection

from pydantic import ValidationError

from openbrain.base.wording import did_you_mean, shorten

_MOST_PROBLEMS = 5


def describe(error: ValidationError, known: Collection[str]) -> str:
    sentences = []
    has_unknown = False
    for problem in error.errors()[:_MOST_PROBLEMS]:
        name = shorten(str(problem["loc"][0]), 60) if problem["loc"] else "the value"
        if problem["type"] == "extra_forbidden":
            has_unknown = True
            sentences.append(f"Unknown argument {name!r}.{did_you_mean(name, known)}")
        elif problem["type"] == "missing":
            sentences.append(f"{name!r} is missing.")
        else:
            cause = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            sentences.append(f"{name!r} {cause[:1].lower()}{cause[1:]}.")
    if has_unknown:
        sentences.append(f"It takes: {', '.join(known) or 'no arguments'}.")
    return " ".join(sentences)
