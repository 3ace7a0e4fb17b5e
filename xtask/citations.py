"""Compares irac's case citations with eyecite's, and plants errors for irac to catch.

    pip install eyecite==2.7.8
    python xtask/citations.py target/release/irac DOCUMENT...

The errors go where eyecite finds citations, so that irac's own parser has no say in the test.
"""

import json
import logging
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from eyecite import get_citations
from eyecite.models import CaseCitation, FullCaseCitation

ERRORS = 100
RUNS = 5
NEARBY = 200

#: Where, how many characters go, and what takes their place.
Edit = tuple[int, int, str]


def irac(*arguments: object) -> Any:
    command = [sys.argv[1], *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(RUNS))


def compare(path: Path, text: str, cases: list[Any]) -> None:
    """Counts a citation as found if it lies in a mention of a case, or in a finding about one."""
    mentions = [
        one for row in irac("authorities", path) if row["kind"] == "case" for one in row["mentions"]
    ]
    mentions += [one for one in irac("check", path) if one["plugin"] == "citations"]
    starts = [len(text[: case.span()[0]].encode()) for case in cases]
    missed = [
        case
        for case, start in zip(cases, starts, strict=True)
        if not any(one["start"] <= start < one["end"] for one in mentions)
    ]
    ours, theirs = seconds(lambda: irac("authorities", path)), seconds(lambda: get_citations(text))
    print(
        f"{path.name}: {len(cases) - len(missed)} of {len(cases)}; {ours:.3f} s against {theirs:.3f} s"
    )
    for case in missed:
        print("  only eyecite:", text[max(case.span()[0] - 40, 0) : case.span()[1] + 30])
    for one in mentions:
        is_theirs = any(one["start"] <= start < one["end"] for start in starts)
        if (
            not is_theirs
            and "code" not in one
            and not re.search(r"(?i)\b(id|ibid)\.|supra", one["text"])
        ):
            print("  only irac:", one["text"])


def errors(text: str, case: Any, draw: random.Random) -> dict[str, Edit]:
    """Those that can be planted in or beside one full citation."""
    start, end = case.span()
    volume, reporter, page = (
        case.groups.get(part) or "" for part in ("volume", "reporter", "page")
    )
    if not (volume.isdigit() and page.isdigit() and len(volume) < 4):
        return {}
    found: dict[str, Edit] = {}
    misspelled = [
        reporter.replace(".", ""),
        reporter.replace(".", "", 1),
        reporter.replace("2d", "2nd"),
    ]
    if choices := [one for one in misspelled if one != reporter]:
        found["reporter-spelling"] = (
            text.index(reporter, start),
            len(reporter),
            draw.choice(choices),
        )
    if int(page) > 9 and (pin := re.match(r", (\d+)(?=[-,]| \()", text[end:])):
        found["pin-before-first-page"] = (end + 2, len(pin[1]), str(draw.randrange(1, int(page))))
    dated = re.match(r"[^();]{0,40} \([^()]*?(\d{4})\)", text[end:])
    if dated and re.search(r"[23]d", reporter):
        found["year-outside-reporter"] = (end + dated.start(1), 4, str(draw.randrange(1850, 1915)))
    party = case.metadata.defendant
    if not (
        dated and party and case.metadata.plaintiff and text[end + dated.end() :].startswith(". ")
    ):
        return found
    after, name = end + dated.end() + 1, f"{case.metadata.plaintiff} v. {party}"
    date = dated[0][dated[0].index(" (") :]
    changed = [f"{volume} {reporter} {int(page) + 10}{date}", f"{volume} {reporter} {page}{date}"]
    changed[1] = changed[1].replace(dated[1] + ")", f"{int(dated[1]) - 1})")
    found["inconsistent"] = (after, 0, f" See {name}, {draw.choice(changed)}.")
    found["id-after-multiple"] = (
        after - 1,
        1,
        f"; Ames v. Bell, 317 F.3d 1097 (9th Cir. 2003). Id. at {page}.",
    )
    earlier = [
        stop.end() for stop in re.finditer(r"[a-z]{4}\. (?=[A-Z][a-z]+ [a-z])", text[:start])
    ]
    if earlier and f"{volume} {reporter} {page}" not in text[:start]:
        found["short-before-full"] = (earlier[-1], 0, f"{party}, {volume} {reporter} at {page}. ")
    return found


def first_id(text: str, first: int, draw: random.Random) -> list[Edit]:
    stops = [stop.end() for stop in re.finditer(r"[a-z]{4}\. (?=[A-Z])", text[:first])]
    return [(draw.choice(stops), 0, "Id. at 4. ")] if stops else []


def is_caught(path: Path, text: str, code: str, edit: Edit) -> bool:
    def near(changed: str) -> int:
        path.write_text(changed)
        at = len(changed[: edit[0]].encode())
        return sum(
            one["code"] == f"citation/{code}" and abs(one["start"] - at) < NEARBY
            for one in irac("check", path)
        )

    return near(text[: edit[0]] + edit[2] + text[edit[0] + edit[1] :]) > near(text)


def main(folder: Path) -> None:
    logging.disable()
    os.environ["IRAC_HOME"] = str(folder)
    (folder / "irac.toml").write_text("codes = { answer = 'off', structure = 'off' }")
    draw = random.Random(int(os.environ.get("SEED", "0")))
    pool: dict[str, list[tuple[Path, str, Edit]]] = {}
    for name in sys.argv[2:]:
        # Both get each paragraph on one line, because eyecite misses citations that a line end splits.
        parsed = irac("parse", name)
        blocks: dict[int, list[str]] = {}
        for sentence in parsed["sentences"]:
            if parsed["blocks"][sentence["block"]]["kind"] not in ("contents", "page-number"):
                blocks.setdefault(sentence["block"], []).append(sentence["text"])
        text = "\n\n".join(" ".join(block) for block in blocks.values())
        path = folder / Path(name).with_suffix(".txt").name
        path.write_text(text)
        citations = get_citations(text)
        compare(path, text, [one for one in citations if isinstance(one, CaseCitation)])
        for edit in first_id(text, citations[0].span()[0], draw) if citations else []:
            pool.setdefault("id-without-antecedent", []).append((path, text, edit))
        for case in (one for one in citations if isinstance(one, FullCaseCitation)):
            for code, edit in errors(text, case, draw).items():
                pool.setdefault(code, []).append((path, text, edit))

    for places in pool.values():
        draw.shuffle(places)
    in_turn = sorted(
        (turn, code, place) for code, places in pool.items() for turn, place in enumerate(places)
    )
    caught, planted = Counter[str](), Counter[str]()
    for _, code, (path, text, edit) in in_turn[:ERRORS]:
        planted[code] += 1
        if is_caught(path, text, code, edit):
            caught[code] += 1
        else:
            print(
                f"  missed {code}: {text[max(edit[0] - 70, 0) : edit[0]]}«{edit[2]}»{text[edit[0] + edit[1] :][:30]}"
            )
    print(
        f"caught {caught.total()} of {planted.total()}:",
        {code: f"{caught[code]}/{planted[code]}" for code in planted},
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
