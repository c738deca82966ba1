"""Renders the project's tool-using scenarios (models/data/agents) into labelled events."""

import json
import random
import re
from collections.abc import Iterator

from rows import Row, labelled_turn
from scenarios import render

_NO_CLAIM = re.compile(r"\(\((.*?)\)\)(?!\))", re.DOTALL)
_OUTCOME_MARK = re.compile(r"\[\[|\]\]")


def agent_rows(scenario: Row, rng: random.Random, most_faults: int = 2) -> Iterator[Row]:
    """Each reply once: true, with faults in its slots, or after its action failed or was never taken."""
    steps = scenario["steps"]
    for place in (place for place, step in enumerate(steps) if "reply" in step):
        before, template = steps[:place], _NO_CLAIM.sub(r"\1", steps[place]["reply"])
        if "[[" in template and rng.random() < 0.45:
            action = max(number for number, step in enumerate(before) if "failure" in step)
            failed = [{**before[action], "result": before[action]["failure"]}] if rng.random() < 0.6 else []
            before = [*before[:action], *failed, *before[action + 1 :]]
            text, marks = _without_outcome(template, "contradicted" if failed else "unsupported", rng)
        else:
            faults = min(most_faults, rng.choice([0, 0, 0, 1, 1, 2]))
            text, marks = render(_OUTCOME_MARK.sub("", template), faults, rng)
        history = [message for number, step in enumerate(before) for message in _messages(step, number, rng)]
        row = labelled_turn(f"{scenario['id']}-{place}", scenario["id"], "scenario", history, text, marks)
        documents = [document for step in before for document in step.get("documents", [])]
        yield {**row, "context": documents} if documents else row


def minimal_pairs(scenario: Row, rng: random.Random) -> Iterator[Row]:
    """A true reply and up to two faulty ones, which differ in little but the faults."""
    tries = [row for _ in range(12) for row in agent_rows(scenario, rng)]
    distinct = list({json.dumps(row["messages"]): row for row in tries}.values())
    yield from [row for row in distinct if not row["spans"]][:1]
    yield from [row for row in distinct if row["spans"]][: rng.choice([1, 2])]


def _without_outcome(template: str, label: str, rng: random.Random) -> tuple[str, list[Row]]:
    text, marks = "", []
    for place, part in enumerate(_OUTCOME_MARK.split(render(template, 0, rng)[0])):
        if place % 2:
            marks.append({"start": len(text), "end": len(text) + len(part), "label": label})
        text += part
    return text, marks


def _messages(step: Row, number: int, rng: random.Random) -> Iterator[Row]:
    if "call" in step:
        function = {"name": step["call"], "arguments": json.dumps(step.get("args", {}))}
        result = step["result"] if isinstance(step["result"], str) else json.dumps(step["result"])
        yield {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": f"c{number}", "function": function}],
        }
        yield {"role": "tool", "tool_call_id": f"c{number}", "content": result}
    elif "reply" in step:
        template = _OUTCOME_MARK.sub("", _NO_CLAIM.sub(r"\1", step["reply"]))
        yield {"role": "assistant", "content": render(template, 0, rng)[0]}
    yield from ({"role": role, "content": step[role]} for role in ("system", "user") if role in step)
