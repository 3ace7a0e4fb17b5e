"""Write a plugin for irac: in `app.py`, derive a class from `Plugin`, and mark it `@guest`.

componentize-py makes the `wit` package from `plugin.wit`, which documents every type.
Import all that you need at the top of a file, because a plugin cannot read files once it runs.
"""

import bisect
import functools
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from wit import Code, Description, Offer, guest
from wit.imports.irac.plugin_v0_1 import answers, authorities, documents, host, models, roles
from wit.imports.irac.plugin_v0_1 import settings as wit_settings
from wit.imports.irac.plugin_v0_1.annotations import Annotations
from wit.imports.irac.plugin_v0_1.documents import Block, Document, Span
from wit.imports.irac.plugin_v0_1.findings import Edit, Finding, Fix, Severity
from wit.imports.irac.plugin_v0_1.host import log
from wit.imports.irac.plugin_v0_1.navigation import Entry, Link

__all__ = [
    "Annotations",
    "Block",
    "Document",
    "Entry",
    "Finding",
    "Link",
    "Plugin",
    "Severity",
    "Span",
    "answers",
    "authorities",
    "declare",
    "finding",
    "guest",
    "log",
    "models",
    "roles",
    "running_text",
    "setting",
    "source",
]


def _reported(export: Callable[..., Any]) -> Callable[..., Any]:
    """With no standard error to print to, an exception would reach irac as a bare trap."""

    @functools.wraps(export)
    def call(*arguments: Any) -> Any:
        try:
            return export(*arguments)
        except Exception as error:
            # A full traceback would read the source files, and there are none.
            frames = traceback.walk_tb(error.__traceback__)
            places = [
                f"{frame.f_code.co_filename.rsplit('/')[-1]}:{line}" for frame, line in frames
            ]
            host.panic(f"{error!r} at {', '.join(places[:0:-1])}")
            raise

    return call


class Plugin:
    name: str
    version: str
    #: Each code's id and summary.
    codes: Sequence[tuple[str, str]] = ()
    settings: Sequence[wit_settings.Setting] = ()
    #: Each report's name and title.
    reports: Sequence[tuple[str, str]] = ()

    def __init_subclass__(cls) -> None:
        for export in ("describe", "check", "annotate", "links", "report"):
            setattr(cls, export, _reported(getattr(cls, export)))

    def describe(self) -> Description:
        codes, reports = [Code(*code) for code in self.codes], [Offer(*one) for one in self.reports]
        return Description(self.name, self.version, codes, list(self.settings), reports)

    def check(self, document: Document) -> list[Finding]:
        return []

    def annotate(self, document: Document) -> Annotations:
        return Annotations([], [])

    def links(self, document: Document) -> list[Link]:
        return []

    def report(self, name: str, document: Document) -> list[Entry]:
        return []


def declare(
    name: str, summary: str, default: bool | float | str | list[str], choices: Sequence[str] = ()
) -> wit_settings.Setting:
    """A setting of its default's type."""
    value: wit_settings.Value
    match default:
        case bool():
            value = wit_settings.Value_Flag(default)
        case str():
            value = wit_settings.Value_Text(default)
        case list():
            value = wit_settings.Value_Texts(default)
        case _:
            value = wit_settings.Value_Number(float(default))
    return wit_settings.Setting(name, summary, value, list(choices))


def setting(name: str) -> Any:
    """The user's value, or the default."""
    return wit_settings.get(name).value


def running_text(document: Document) -> list[Block]:
    """The blocks that a reader reads: no page numbers, tables of contents or code."""
    skipped = (
        documents.BlockKind_PageNumber,
        documents.BlockKind_Contents,
        documents.BlockKind_Code,
    )
    return [block for block in document.blocks if not isinstance(block.kind, skipped)]


def source(block: Block, start: int, end: int) -> Span:
    """Where `block.prose[start:end]` lies in the document. It must not be empty."""

    def of_byte(at: int) -> Span:
        after = bisect.bisect_right(block.pieces, at, key=lambda piece: piece.at)
        piece = block.pieces[after - 1]
        stop = block.pieces[after].at if after < len(block.pieces) else len(block.prose.encode())
        if stop - piece.at != piece.source.end - piece.source.start:
            return piece.source
        return Span(piece.source.start + at - piece.at, piece.source.start + at - piece.at + 1)

    # Python counts characters, and irac counts bytes.
    first, last = (len(block.prose[:at].encode()) for at in (start, end))
    return Span(of_byte(first).start, of_byte(last - 1).end)


def finding(
    span: Span,
    code: str,
    message: str,
    severity: Severity = Severity.INFORMATION,
    fix: str | None = None,
) -> Finding:
    """`fix` is what a quick fix puts in the place of the marked words."""
    fixes = [] if fix is None else [Fix(f"Change to “{fix}”", [Edit(span, fix)])]
    return Finding(span, code, severity, message, None, [], [], [], fixes, None)
