"""What importing a long PDF costs, and refusing a file past a limit: `documents.py BOOK.pdf`.

It reads /proc, so it needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import pypdfium2
from server import BRAIN, environment

PAGES = 500
GIGABYTE = 1_000_000_000


def resident_bytes(process: int) -> int:
    """Of a process and its children, such as the one that converts documents."""
    with suppress(OSError):
        folder = Path(f"/proc/{process}")
        children = (e for task in folder.glob("task/*/children") for e in task.read_text().split())
        own = int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return own + sum(resident_bytes(int(each)) for each in children)
    return 0


def measure(file: Path, *options: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as said:
        start, peak = time.perf_counter(), 0
        command, variables = [BRAIN, "import", str(file), *options], environment(Path(home))
        with subprocess.Popen(command, env=variables, stdout=said, stderr=said) as run:
            while run.poll() is None:
                peak = max(peak, resident_bytes(run.pid))
                time.sleep(0.02)
        said.seek(0)
        seconds = round(time.perf_counter() - start, 1)
        return {"seconds": seconds, "peak_mb": peak // 1_000_000, "said": said.readline().strip()}


def write_start_of(book: Path, file: Path) -> None:
    whole, part = pypdfium2.PdfDocument(book), pypdfium2.PdfDocument.new()
    if len(whole) < PAGES:
        sys.exit(f"{book} has fewer than {PAGES} pages.")
    part.import_pages(whole, list(range(PAGES)))
    part.save(file)


def write_hostile_files(folder: Path) -> list[Path]:
    huge, word, pdf = (folder / name for name in ("huge.pdf", "bomb.docx", "bomb.pdf"))
    huge.write_bytes(b"%PDF-1.7\n")
    os.truncate(huge, 5 * GIGABYTE)
    spaces = b" " * (GIGABYTE // 100)
    package = zipfile.ZipFile(word, "w", zipfile.ZIP_DEFLATED)
    with package, package.open("word/document.xml", "w") as part:
        part.writelines([spaces] * 100)
    packer = zlib.compressobj()
    stream = b"".join(packer.compress(spaces) for _ in range(100)) + packer.flush()
    pdf.write_bytes(
        b"%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n"
        b"2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n"
        b"3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R>> endobj\n"
        b"4 0 obj <</Length %d/Filter/FlateDecode>> stream\n%b\nendstream endobj\n"
        b"trailer <</Root 1 0 R>>\n" % (len(stream), stream)
    )
    return [huge, word, pdf]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path, help=f"A PDF of {PAGES} pages or more.")
    book = parser.parse_args().book
    with tempfile.TemporaryDirectory() as name:
        write_start_of(book, start := Path(name) / "book.pdf")
        print("by keyword", json.dumps(measure(start, "--no-wait")))
        print("by meaning", json.dumps(measure(start)))
        for file in write_hostile_files(Path(name)):
            print(file.name, json.dumps(measure(file)))


if __name__ == "__main__":
    main()
