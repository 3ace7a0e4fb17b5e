"""Writes reporters.tsv from the Free Law Project's reporters-db: `pip install reporters-db==3.2.70`."""

import re
from pathlib import Path

from reporters_db import REPORTERS

# Where the database's years are wrong or missing.
YEARS = {
    "F.3d": (1993, 2021),
    "F. Supp.": (1932, 1998),
    "F. Supp. 2d": (1998, 2014),
    "F. App'x": (2001, 2021),
    "F.R.D.": (1938, ""),
    "Ct. Cl.": (1863, 1982),
    "Del.": (1832, 1966),
    "Idaho": (1866, ""),
    "Ohio St. 2d": (1965, 1982),
    "Ohio St. 3d": (1982, ""),
    "Cal. 4th": (1991, 2016),
    "Cal. 5th": (2016, ""),
    "Cal. App. 4th": (1991, 2016),
    "Cal. App. 5th": (2016, ""),
}
BY_YEAR = {"neutral", "specialty_lexis", "specialty_west"}


def key(spelling: str) -> str:
    return re.sub("[^a-z0-9]", "", spelling.lower())


own, variant = set(), set()
for reporter in (one for same_name in REPORTERS.values() for one in same_name):
    for name, edition in reporter["editions"].items():
        years = YEARS.get(name) or [
            edition[end].year if edition[end] else "" for end in ("start", "end")
        ]
        facts = (
            name,
            str(years[0] or 0),
            str(years[1]),
            "by-year" if reporter["cite_type"] in BY_YEAR else "",
        )
        own.add((key(name), *facts))
        variant |= {
            (key(other), *facts) for other, meant in reporter["variations"].items() if meant == name
        }

# "S.C." is South Carolina's reporter, though someone has written it for "S. Ct."
taken = {row[0] for row in own}
rows = own | {row for row in variant if row[0] not in taken}
Path(__file__).with_suffix(".tsv").write_text(
    "".join("\t".join(row) + "\n" for row in sorted(rows))
)
