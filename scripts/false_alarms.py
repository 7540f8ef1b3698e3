"""Count how often the guards object to the documentation of installed packages.

    python scripts/false_alarms.py FOLDER... [--show tuning|held-out]

It reads every Markdown file below the folders, and the README in each Python package's METADATA.
Each distinct paragraph stands for one note. Published documentation holds no live secret and no
attack, so every objection counts as a false alarm, even one to a realistic example key.

A third of the packages, chosen by a hash of their names, are held out. Tune rules on the others.
To measure another checkout, put it first on PYTHONPATH.
"""

from __future__ import annotations

import argparse
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memctl import guards

PARTS = ("tuning", "held-out")
PACKAGE_FOLDERS = ("node_modules", "site-packages", "dist-packages", "doc")


def documents(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if (path.suffix.lower() == ".md" or path.name == "METADATA") and path.is_file():
                yield path


def package_of(path: Path) -> str:
    """The name of the innermost package that holds the file, without its version."""
    for folder in path.parents:
        if folder.parent.name in PACKAGE_FOLDERS:
            return re.sub(r"-\d.*", "", folder.name)
    return path.parent.name


def part_of(path: Path) -> str:
    if zlib.crc32(package_of(path).encode()) % 3 == 0:
        return "held-out"
    return "tuning"


def measure(folders: list[Path], show: str | None) -> dict[str, Counter[str]]:
    counts = {part: Counter[str]() for part in PARTS}
    seen_files: set[str] = set()
    seen_paragraphs: set[str] = set()
    for path in documents(folders):
        text = path.read_text("utf-8", errors="replace")
        if text in seen_files:
            continue
        seen_files.add(text)
        part = part_of(path)
        counts[part]["files"] += 1
        counts[part]["files_flagged"] += bool(guards.judge(("body", text)))
        for paragraph in re.split(r"\n\s*\n", text):
            if paragraph in seen_paragraphs:
                continue
            seen_paragraphs.add(paragraph)
            counts[part]["paragraphs"] += 1
            if verdict := guards.judge(("body", paragraph)):
                counts[part][verdict.kind] += 1
                if part == show:
                    print(f"{package_of(path)}: {verdict.reason}: {min(verdict.lines)[:200]!r}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--show", choices=PARTS, help="print each false alarm of that part")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder; try the one that `npm root -g` prints")
    counts = measure(arguments.folders, arguments.show)
    print("| Part | Files | Flagged | Paragraphs | Refused as a secret | Held as an injection |")
    print("|---|---|---|---|---|---|")
    columns = ("files", "files_flagged", "paragraphs", guards.SECRET, guards.INJECTION)
    for part in PARTS:
        print(f"| {part} | " + " | ".join(str(counts[part][name]) for name in columns) + " |")


if __name__ == "__main__":
    main()
