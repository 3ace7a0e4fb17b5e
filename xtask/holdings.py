"""Checks real point headings and holdings in their own documents, as written and reversed.

    python xtask/holdings.py target/release/irac FOLDER [FLAG…]

holdings.tsv finds each claim by its first and last words, and has a model-written edit that reverses
it. A brief's heading is edited where it stands. A holding is cut from its opinion and put above it
as a point heading. The flags go to `irac check`.
"""

import csv
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BRIEF = "brief-solicitor-general.txt"
COVER = "QUESTION PRESENTED\n\nWhether the judgment should stand.\n\nARGUMENT\n\n"


def spaced(words: str) -> str:
    return r"\s+".join(map(re.escape, words.split()))


def letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def planted(text: str, row: dict[str, str], is_reversed: bool) -> tuple[str, str]:
    """The document to check, and the claim in it."""
    *_, first = re.finditer(spaced(row["first"]), text)
    last = re.compile(spaced(row["last"])).search(text, first.end())
    assert last, row
    before, claim, after = (
        text[: first.start()],
        text[first.start() : last.end()],
        text[last.end() :],
    )
    if is_reversed:
        claim = re.sub(spaced(row["old"]), row["new"], claim)
    if row["file"] == BRIEF:
        return before + claim + after, claim
    claim = " ".join(claim.split())
    return f"{COVER}I. {claim[0].upper()}{claim[1:].rstrip('.')}.\n\n{before}{after}", claim


def verdict(command: list[str], document: str, claim: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "brief.txt"
        path.write_text(document)
        output = subprocess.run([*command, path], capture_output=True, check=False).stdout
    marks = [one for one in json.loads(output) if one["code"].startswith("answer/")]
    own = [one["code"] for one in marks if letters(claim[2:]) in letters(one["text"])]
    return own[0] if own else "no mark"


def main() -> None:
    irac, folder, *flags = sys.argv[1:]
    command = [irac, "check", "--format", "json", *flags]
    with (Path(__file__).parent / "holdings.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for title, is_reversed in [("As written", False), ("Reversed", True)]:
        cases = (
            planted((Path(folder) / row["file"]).read_text(), row, is_reversed) for row in rows
        )
        print(f"{title}: {dict(Counter(verdict(command, *case) for case in cases))}")


if __name__ == "__main__":
    main()
