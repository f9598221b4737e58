"""Precision and recall of distillation, on model-written and model-labelled conversations.

A candidate is right if the turn that it cites first is labelled as worth keeping; a labelled turn
of the user's is found if any candidate cites it. The sifter is trained on neither set.
"""

import json
import tempfile
from pathlib import Path

from openbrain import Brain

TRANSCRIPTS = Path(__file__).with_name("transcripts")


def measure_distillation(name: str) -> dict[str, float]:
    lines = (TRANSCRIPTS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as home, Brain.open(home) as brain:
        labels = {}
        for conversation in map(json.loads, lines):
            session, turns = conversation["session"], conversation["turns"]
            given = [
                {"role": e["role"], "text": e["text"], "key": str(n)} for n, e in enumerate(turns)
            ]
            brain.call("record", {"turns": given, "session": session})
            stored = brain.browse(
                within="conversations", session=session, oldest_first=True, limit=100
            )
            pairs = zip(stored.memories, turns, strict=True)
            labels |= {m.id: e["keep"] for m, e in pairs if e["role"] == "user"}
        brain.distil()
        found = [
            (each.kind, [link.id for link in brain.fetch(each.id).links])
            for each in brain.candidates(limit=1000).candidates
        ]
    right = [(kind, labels[cited[0]]) for kind, cited in found if labels[cited[0]]]
    wanted = {id for id, label in labels.items() if label}
    return {
        "candidates": len(found),
        "precision": round(len(right) / len(found), 2),
        "recall": round(len(wanted & {id for _, cited in found for id in cited}) / len(wanted), 2),
        "right_kind": round(sum(kind == label for kind, label in right) / len(right), 2),
    }
