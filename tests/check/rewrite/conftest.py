import re

import pytest

from claimwatch.check.judge.calibration import bundled_calibration
from claimwatch.check.rewrite import Rewriter
from claimwatch.core.verdict import Triplet, Verdict
from claimwatch.events.event import Event, Passage
from claimwatch.settings.checker import CheckerSettings
from claimwatch.text.sentences import split_sentences

# ⟦contradicted words⟧ and ⟨unsupported words⟩
_FAULT = re.compile(r"⟦([^⟧]*)⟧|⟨([^⟩]*)⟩")


def _unmarked(text):
    return re.sub("[⟦⟧⟨⟩]", "", text)


def _triplet(span, label):
    parts = {"subject": None, "relation": None, "object": None, "claim": ""}
    return Triplet(**parts, span=span, label=label, flagged=label != "supported", score=1)


def _verdict(marked):
    """Every statement that has no mark is supported."""
    reply, faults = _unmarked(marked), []
    for fault in _FAULT.finditer(marked):
        start = len(_unmarked(marked[: fault.start()]))
        faults.append(
            _triplet((start, start + len(fault[0]) - 2), "contradicted" if fault[1] else "unsupported")
        )
    sound = [
        _triplet((start, end), "supported")
        for start, end in split_sentences(reply)
        if reply[end - 1] not in "!?" and not any(start <= fault.span[0] < end for fault in faults)
    ]
    return Verdict(
        id="r", status="flagged" if faults else "grounded", action="block", triplets=sound + faults
    )


@pytest.fixture(scope="package")
def rewrite(checker):
    """Rewrites a reply whose faults are marked. `again` marks the second check's findings in a revision.

    A value is tried against a copy of the evidence without its private part. The real model reads those.
    A sentence of the evidence, read alone, contradicts the reply if it is in `refuting`.
    """
    flag = bundled_calibration("screened-verifier", reads_tokens=True).flag

    def rewrite(
        marked, context="We ship daily.", question=None, again=str, deadline=None, refuting="", **settings
    ):
        passages = context if isinstance(context, tuple) else (Passage(context),)
        event = Event("r", _unmarked(marked), passages, question)

        def check(revised):
            if not any(own is passage for own in revised.context for passage in passages):
                is_refuted = revised.context and revised.context[0].content in refuting
                fault = _triplet((0, len(revised.response)), "contradicted" if is_refuted else "unsupported")
                return Verdict(id="r", status="flagged", action="block", triplets=[fault])
            if revised.context is not passages:
                return checker.check_many([revised])[0]
            found = again(revised.response)
            return found if isinstance(found, Verdict) else _verdict(found)

        rewriter = Rewriter(CheckerSettings.load(**settings))
        result, notes = rewriter.rewrite(event, _verdict(marked), check, flag, "Fallback.", deadline)
        text = event.response
        for edit in reversed(result.edits):
            assert text[slice(*edit.span)] == edit.before
            text = text[: edit.span[0]] + edit.after + text[edit.span[1] :]
        assert result.text == text if result.outcome == "repaired" else result.text.startswith("Fallback.")
        return result, notes

    return rewrite
