"""Scores all of a reply's claims in one pass over shared evidence, with a model that labels each token."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np

from claimwatch.check.verify.finding import Finding, Findings, fault_log_odds, is_contradiction
from claimwatch.check.verify.windows import Window
from claimwatch.core.deadline import check_deadline
from claimwatch.core.verdict import Span
from claimwatch.extract.statement import Statement
from claimwatch.nli.reading import Reading

_DOUBT_MARGIN = 1.5
# "1.2", "1,200" and "9:30" are one word each.
_WORD = re.compile(r"[^\W_]+(?:(?<=\d)[.,:](?=\d)[^\W_]+)*")


def findings_by_token(
    statements: dict[int, Statement], windows: list[Window], readings: list[Reading]
) -> Findings:
    stretches: dict[int, list[Span]] = defaultdict(list)
    rows = defaultdict(list)
    for window, reading in zip(windows, readings, strict=True):
        for (number, stretch), row in zip(window.place(reading.offsets), reading.probabilities, strict=True):
            if stretch[0] < stretch[1]:  # not a mark, nor a bare space
                stretches[number].append(stretch)
                rows[number].append((row, window.snippets))

    findings: Findings = {}
    for number, statement in statements.items():
        findings[number] = []
        if not rows[number]:  # only characters that the tokenizer drops
            continue
        starts, ends = np.array(stretches[number]).T
        probabilities = np.array([row for row, _ in rows[number]])
        log_odds = fault_log_odds(probabilities)
        words = [word.span() for word in _WORD.finditer(statement.text)]
        for claim in statement.claims:
            check_deadline()
            inside = np.any([(starts < end) & (ends > start) for start, end in claim.focus], axis=0)
            own = np.flatnonzero(inside) if inside.any() else np.arange(len(starts))
            worst = own[log_odds[own].argmax()]
            doubted = own[
                log_odds[own] >= min(log_odds[worst], max(0, log_odds[worst] - _DOUBT_MARGIN)) - 0.5
            ]
            findings[number].append(
                Finding(
                    statement,
                    claim,
                    peak=float(log_odds[worst]),
                    mean=float(log_odds[own].mean()),
                    contradicted=is_contradiction(probabilities[worst]),
                    snippets=rows[number][worst][1],
                    doubted=_whole_words(words, int(starts[doubted[0]]), int(ends[doubted[-1]])),
                )
            )
    return findings


def _whole_words(words: list[Span], start: int, end: int) -> Span:
    first = bisect_right(words, start, key=lambda word: word[1])
    touched = words[first : bisect_left(words, end, key=lambda word: word[0])]
    return (min(start, touched[0][0]), max(end, touched[-1][1])) if touched else (start, end)
