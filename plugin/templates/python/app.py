"""Marks wordy phrases. `.irac/wit/plugin.wit` documents all that a plugin can see and do."""

import re

import irac_plugin as irac

WORDY = "my-plugin/wordy"
PLAINER = {"prior to": "before", "pursuant to": "under"}


@irac.guest
class Checker(irac.Plugin):
    name = "my-plugin"
    version = "0.1.0"
    codes = ((WORDY, "A phrase that has a plainer word"),)
    settings = (irac.declare("allowed", "Phrases to leave alone", []),)

    def check(self, document: irac.Document) -> list[irac.Finding]:
        allowed = irac.setting("allowed")
        findings = []
        for block in irac.running_text(document):
            for phrase in re.finditer(r"\b(prior|pursuant) to\b", block.prose):
                if phrase[0] not in allowed:
                    span, plain = irac.source(block, *phrase.span()), PLAINER[phrase[0]]
                    findings.append(irac.finding(span, WORDY, f"“{plain}” is plainer.", fix=plain))
        return findings
