"""The inferred kind of sentences that people labelled: `labelled.py FILE.jsonl ...`.

Their labels are not our kinds, so this prints, for each label, the share that got each kind.
"""

import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from conflicts import read
from server import forget_own_settings

from openbrain import Brain

MOST_PER_LABEL = 150


def shares(path: Path) -> dict[str, dict[str, float]]:
    texts = defaultdict(list)
    for row in read(path):
        texts[row["label"]].append(row["text"])
    report = {}
    with tempfile.TemporaryDirectory() as home, Brain.open(home) as brain:
        for label, found in sorted(texts.items()):
            sample = random.Random(0).sample(found, min(len(found), MOST_PER_LABEL))
            saved = [brain.capture(text) for text in sample]
            counts = Counter(each.kind for each in saved).most_common(3)
            counts.append(("has a to-do", sum(bool(each.action_items) for each in saved)))
            report[label] = {name: round(count / len(sample), 2) for name, count in counts}
    return report


if __name__ == "__main__":
    forget_own_settings()
    for name in sys.argv[1:]:
        print(json.dumps(shares(Path(name))))
