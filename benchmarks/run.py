"""Recall, latency, start-up and memory, beside the peers and at scale. Prints a JSON line each.

    uv run python benchmarks/run.py [recall] [speed] [scale] [vault] [agents]

It takes about an hour on two cores, which should have nothing else to do.
"""

import argparse
import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

from agents import measure_export, measure_hooks, measure_replies
from distillation import measure_distillation
from scale import measure_sizes
from server import forget_own_settings
from speed import measure_sets
from vault import measure_vault

from openbrain import Brain
from openbrain.search.metrics import Metrics

PARTS = ("recall", "speed", "scale", "vault", "agents")

# Ours, the peer's, and the most that ours may be as a multiple of the peer's.
TARGETS = {
    "warm search, fast": ("fast_p50_ms", "mempalace", "warm_search", "p50_ms", 0.25),
    "warm search, best": ("best_p50_ms", "mempalace", "warm_search", "p50_ms", 1.2),
    "cold search": ("cold_search_s", "mempalace", "cold_cli", "median_s", 0.6),
    "handshake": ("handshake_s", "mempalace", "mcp_initialize", "median_s", 1.1),
    "capture": ("capture_p50_ms", "mem0", "single_save", "p50_ms", 2.0),
}
IMPORT_TARGET = 0.85


def report(name: str, figures: dict[str, Any]) -> None:
    print(json.dumps({"part": name, **figures}), flush=True)


def peer(
    options: argparse.Namespace, name: str, folders: list[Path], *flags: str
) -> dict[str, Any]:
    harness = [sys.executable, options.shared / "peers" / "run.py"]
    command = [*harness, name, *folders, *flags, *options.peer_option]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"The peers' harness failed for {name}:\n{done.stderr[-2000:]}")
    figures: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    report(name, figures)
    return figures


def recall(options: argparse.Namespace, sets: dict[str, list[Path]], diaries: list[Path]) -> None:
    for url, (name, folders) in product({None, options.postgres}, sets.items()):
        with tempfile.TemporaryDirectory() as home, Brain.open(home) as brain:
            lines = [f"db_url = {json.dumps(url)}"] if url else []
            lines += ["[search]", "multilingual = true"] if name == "xquad-cross" else []
            (Path(home) / "config.toml").write_text("\n".join(lines))
            for effort in ("best", "fast"):
                scores = brain.call("eval", {"sets": folders, "effort": effort})
                label = f"{name}, {'postgresql' if url else 'sqlite'} {effort}"
                report(label, {metric: scores[metric] for metric in Metrics._fields})
    scorer = [sys.executable, options.shared / "tools" / "diary.py", *diaries]
    report("diaries", json.loads(subprocess.run(scorer, capture_output=True, check=True).stdout))
    with tempfile.TemporaryDirectory() as scratch:
        answerable = [_only_answerable(each, Path(scratch)) for each in diaries]
        for name in options.peers:
            for folders in (sets["locomo"], sets["cranfield"], answerable):
                peer(options, name, folders)


def _only_answerable(folder: Path, scratch: Path) -> Path:
    """A copy of the set for the peers' harness, which cannot score a query with no answer."""
    copy = shutil.copytree(folder, scratch / folder.name, copy_function=shutil.copyfile)
    lines = (copy / "queries.jsonl").read_text(encoding="utf-8").splitlines()
    kept = [line for line in lines if json.loads(line)["relevant"]]
    (copy / "queries.jsonl").write_text("\n".join(kept), encoding="utf-8")
    return copy


def speed(options: argparse.Namespace, chats: list[Path]) -> None:
    theirs = {name: peer(options, name, chats, "--timing") for name in options.peers}
    ours = measure_sets(chats)
    report("openbrain", ours)
    ratios = {
        label: (ours[key] / theirs[name][group][figure], most)
        for label, (key, name, group, figure, most) in TARGETS.items()
        if name in theirs
    }
    ratios["import, against the embedder alone"] = (
        ours["embedder_per_s"] / ours["import_per_s"],
        1.25,
    )
    if "mem0" in theirs:
        ratios["import"] = (theirs["mem0"]["stored"]["per_s"] / ours["import_per_s"], IMPORT_TARGET)
    report(
        "ratios",
        {k: {"ratio": round(ratio, 2), "at_most": most} for k, (ratio, most) in ratios.items()},
    )


def scale(options: argparse.Namespace, chats: list[Path]) -> None:
    measured = []
    for figures in measure_sizes(chats, sorted(options.sizes), options.keep):
        report("scale", figures)
        measured.append(figures)
    smallest, largest = measured[0], measured[-1]
    growing = ("capture_p50_ms", "note_capture_p50_ms", "cold_search_s")
    report("growth", {key: round(largest[key] / smallest[key], 2) for key in growing})
    if "mempalace" in options.peers:
        theirs = peer(options, "mempalace", chats, "--timing")["warm_search"]["p50_ms"]
        ratios = {key: round(largest[key] / theirs, 2) for key in ("fast_p50_ms", "fast_p95_ms")}
        report("the largest store against mempalace's p50", ratios)


def agents(chats: list[Path], sets: Path) -> None:
    report("hooks", measure_hooks())
    for diary in sorted((sets.parent / "diary").glob("[0-9]")):
        report(f"replies, diary {diary.name}", asyncio.run(measure_replies(diary)))
    for name in ("tuning", "held-out"):
        report(f"distillation, {name}", measure_distillation(name))
    with tempfile.TemporaryDirectory() as home, Brain.open(home) as brain:
        for folders in (chats[:2], [sets / "changes-0"]):
            (packs,) = brain.eval(folders, pack_budget=2000).packs
            report(f"packs, {folders[0].name}", dict(packs))
    report("a large export", measure_export(chats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}; the default is all")
    add(
        "--shared",
        type=Path,
        default=Path(__file__).parents[2] / "shared",
        help="has data and peers",
    )
    add("--peers", nargs="*", default=["mempalace", "mem0"], help="none, to measure ours alone")
    add("--peer-option", action="append", default=[], help="passed on to the peers' harness")
    add("--postgres", metavar="URL", help="also score recall on this server")
    add("--sizes", nargs="+", type=int, default=[10_000, 100_000, 1_000_000])
    add("--keep", type=Path, metavar="DIR", help="keep the stores of scale there, and reuse them")
    options = parser.parse_args()
    sets = options.shared / "data" / "recall"
    chats, documents = sorted(sets.glob("locomo-*")), sorted(sets.glob("cranfield-*"))
    if not (chats and documents):
        parser.error(f"{sets} lacks the locomo or cranfield sets; name their folder with --shared")
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")

    forget_own_settings()
    diaries = sorted((options.shared / "data" / "diary").glob("*/"))
    if "recall" in options.parts:
        named = {name: [sets / name] for name in ("covid-faq", "gbrain-world", "xquad-cross")}
        recall(options, {"locomo": chats, "cranfield": documents, **named}, diaries)
    if "speed" in options.parts:
        speed(options, chats)
        speed(options, diaries)
    if "scale" in options.parts:
        scale(options, chats)
    if "vault" in options.parts:
        report("vault", measure_vault(chats))
    if "agents" in options.parts:
        agents(chats, sets)


if __name__ == "__main__":
    main()
