"""Plants misquotations and reversed statements for the support plugin to catch.

    python xtask/support.py target/release/irac FOLDER [--seed N] [--split dev|test] [--verbose]

FOLDER holds the files in SOURCES. Quotations are cut from them here, so that irac's own reader has
no say in the test. The statements, in statements.tsv, are model-written and model-labelled.
"""

import argparse
import csv
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

QUOTATIONS = 100
RULES = "federal-rules-of-civil-procedure.md"
STARRED = "opinion-long.txt"
#: Each file, and how it is cited. The braces take a page or a rule.
SOURCES = {
    RULES: "Fed. R. Civ. P. {}.",
    STARRED: "Mapp v. Ohio, 367 U.S. 643, {} (1961).",
    "opinion-south-dakota.txt": "Murray v. Mansheim, 2010 SD 18.",
    "opinion-pennsylvania.txt": "Kessler v. Commonwealth, No. 1697 C.D. 2018 (Pa. Commw. Ct. 2020).",
    "opinion-tennessee.txt": "Creative Resource Management, Inc. v. Soskin, "
    "No. 01-A-01-9808-CH-00016 (Tenn. Ct. App. 1998).",
}
SWAPS = {"may": "must", "must": "may", "shall": "may", "and": "or", "or": "and", "any": "no"}

Change = Callable[[list[str], int], list[str]]
FAULTS: dict[str, Change] = {
    "word changed": lambda words, at: [
        *words[:at],
        SWAPS.get(words[at], "lawful"),
        *words[at + 1 :],
    ],
    "word added": lambda words, at: [*words[:at], "never", *words[at:]],
    "word dropped": lambda words, at: words[:at] + words[at + 1 :],
    "words dropped": lambda words, at: words[:at] + words[at + 3 :],
    "words swapped": lambda words, at: [*words[:at], words[at + 1], words[at], *words[at + 2 :]],
}
LIBERTIES: dict[str, Change] = {
    "exact": lambda words, _: words,
    "ellipsis": lambda words, at: [*words[:at], ". . .", *words[at + 3 :]],
    "capital": lambda words, _: [f"[{words[0][0].swapcase()}]{words[0][1:]}", *words[1:]],
    "replaced": lambda words, at: [*words[:at], "[the party]", *words[at + 2 :]],
    "inserted": lambda words, at: [*words[:at], "[sic]", *words[at:]],
}


def stretches(name: str, text: str) -> Iterator[tuple[str, str]]:
    """Each piece of the text, with the page or the rule that it is in."""
    if name == STARRED:
        parts = re.split(r"\*(\d{3})", text.split("\n[1]")[0])
    elif name == RULES:
        parts = re.split(r"(?m)^# Rule (\d+(?:\.\d)?)\. [A-Z]", text[text.index("# Rule 1. ") :])
    else:
        parts = ["", "", text]
    yield from zip(parts[1::2], parts[2::2], strict=True)


def passages(folder: Path, name: str) -> list[tuple[list[str], str]]:
    """Runs of plain words, each with its citation."""
    found = []
    for place, text in stretches(name, (folder / name).read_text()):
        lines = text if name == RULES else re.sub(r"\s*\n\s*", " ", text)
        for run in re.findall(r"(?<=[a-z,.] )(?:[a-z]+,? ){11,30}[a-z]+(?=[ .,])", lines):
            found.append((run.split(), SOURCES[name].format(place)))
    return found


def check(irac: str, matter: Path, cases: list[tuple[str, str]], prefix: str, verbose: bool) -> str:
    """Each case is a kind and a paragraph. Counts those that draw a finding."""
    document = matter / "brief.md"
    document.write_text("\n\n".join(paragraph for _, paragraph in cases))
    output = subprocess.run(
        [irac, "check", document, "--format", "json"], capture_output=True, check=True
    )
    flagged, all_kinds = Counter[str](), Counter(kind for kind, _ in cases)
    by_case = {
        one["line"] // 2: one for one in json.loads(output.stdout) if one["code"].startswith(prefix)
    }
    for at, (kind, paragraph) in enumerate(cases):
        finding = by_case.get(at, {})
        flagged[kind] += finding.get("code", "support/unchecked") != "support/unchecked"
        if verbose:
            evidence = [one["text"] for one in finding.get("evidence", [])]
            print(
                kind,
                paragraph,
                finding.get("code"),
                finding.get("probability"),
                evidence,
                sep=" | ",
            )
    kinds = ", ".join(f"{kind} {flagged[kind]}/{count}" for kind, count in all_kinds.items())
    return f"{flagged.total()} of {len(cases)} flagged ({kinds})"


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("irac")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    pools = [passages(arguments.folder, name) for name in SOURCES]

    def quotations(changes: dict[str, Change]) -> Iterator[tuple[str, str]]:
        for kind, change in list(changes.items()) * (QUOTATIONS // len(changes)):
            words, citation = chance.choice(chance.choice(pools))
            quoted = " ".join(change(words, chance.randrange(2, len(words) - 5)))
            yield kind, f"The text reads “{quoted}.” {citation}"

    with (Path(__file__).parent / "statements.tsv").open() as file:
        rows = [
            row for row in csv.DictReader(file, delimiter="\t") if row["split"] == arguments.split
        ]
    with tempfile.TemporaryDirectory() as folder:
        matter = Path(folder)
        (matter / "authorities").mkdir()
        for name in SOURCES:
            shutil.copyfile(arguments.folder / name, matter / "authorities" / name)

        def report(title: str, cases: list[tuple[str, str]], prefix: str) -> None:
            print(f"{title}: {check(arguments.irac, matter, cases, prefix, arguments.verbose)}")

        report("Misquotations", list(quotations(FAULTS)), "quote/")
        report("Faithful quotations", list(quotations(LIBERTIES)), "quote/")
        for kind in ["reversed", "faithful"]:
            cases = [(row["citation"].split()[0], f"{row[kind]} {row['citation']}") for row in rows]
            report(f"Statements, {kind}", cases, "support/")
        subprocess.run(
            [arguments.irac, "forget", "--yes"], cwd=matter, capture_output=True, check=True
        )


if __name__ == "__main__":
    main()
