"""Writes the verifier's training and calibration files.

    python models/recipe/mix.py PUBLIC_FOLDER CONVERSATIONS_FOLDER OUTPUT_FOLDER [STAGES]

The folders hold the public sets that models/README.md lists, one JSON Lines file each. Each stage is drawn
from the rows that earlier stages read least, so more stages go on where the last one ended.
"""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path

import spacy
from agents import agent_rows, minimal_pairs
from rows import Row, held_out, read, read_data, write
from scenarios import natural_rows, training_rows
from spacy.language import Language
from splices import spliced_row
from turns import edited_row, is_unseen, natural_row, read_turns
from withheld import withheld_row

from claimwatch.extract.pipeline import locate_pipeline
from claimwatch.settings.extraction import ExtractionSettings

SEED = 9
# For each set and task: a stage's faulty and sound replies, and the longest context, in characters.
PUBLIC = {
    ("ragtruth", "Data2txt"): (55, 35, 4200),
    ("ragtruth", "QA"): (30, 70, 3000),
    ("ragtruth", "Summary"): (30, 55, 6500),
    ("ragtruth_train", "QA"): (170, 170, 3000),
    ("ragtruth_train", "Summary"): (40, 70, 6500),
    ("ragbench", ""): (15, 60, 4000),
    ("summedits", ""): (150, 100, 7500),
    ("defacto", ""): (140, 150, 3500),
    ("quintd", ""): (40, 25, 2500),
    ("factcg", ""): (70, 70, 1300),
    ("infotabs", ""): (70, 60, 600),
    ("refchecker", ""): (25, 40, 1500),
    ("dstc9_rated", ""): (15, 20, 600),
    ("expertqa", ""): (25, 45, 1500),
}
TURNS = {"hallucinated": 170, "planted": 440, "grounded": 380, "no_claims": 30}
AGENT_SCENARIOS, CHAT_SCENARIOS, ANSWER_SCENARIOS = 80, 25, 30
SPLICED, WITHHELD = 130, 20
# Scenarios so short that each can be read as a minimal pair, and how many of them a stage takes.
SHORT = {
    ("brief", "outcomes", "sources", "speakers"): 200,
    ("twins", "fields", "manuals"): 400,
    ("dialogues", "reports", "nuances"): 130,
}
CALIBRATION = {"ragtruth": 110, "ragtruth_train": 60, "summedits": 50, "defacto": 60}
CALIBRATION_SCENARIOS = 24
MORE_SOUND_ANSWERS = 160
"""Of 100 good replies, two mislabelled ones would set the block threshold."""
_NOT_ENGLISH = re.compile(r"[¿¡ñ]|\b(?:que|para|por|usted|los)\b")


class Drawer:
    """Draws at random among the items that have been drawn least."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self._times: Counter[tuple[int, str]] = Counter()

    def draw(self, items: list[Row], count: int, use: str = "") -> list[Row]:
        drawn = sorted(items, key=lambda item: (self._times[id(item), use], self.rng.random()))[:count]
        self._times.update((id(item), use) for item in drawn)
        return drawn


def public_rows(sets: dict[str, list[Row]], drawer: Drawer) -> Iterator[Row]:
    for (name, task), (faulty, sound, longest) in PUBLIC.items():
        rows = [row for row in split(sets[name], "group")[0] if row.get("task", "").startswith(task)]
        rows = [row for row in rows if len(json.dumps(row["context"])) < longest]
        for label, count in (("hallucinated", faulty), ("grounded", sound)):
            yield from drawer.draw([row for row in rows if row["label"] == label], count)


def turn_rows(turns: list[Row], drawer: Drawer) -> Iterator[Row]:
    for use, count in TURNS.items():
        fitting = [turn for turn in turns if use in turn or turn["label"] == use]
        for turn in drawer.draw(fitting, count, use):
            yield edited_row(turn, drawer.rng.choice([1, 2, 3]) * (use == "planted"), drawer.rng)


def scenario_rows(agents: list[Row], chat: list[Row], drawer: Drawer) -> Iterator[Row]:
    for scenario in drawer.draw(agents, AGENT_SCENARIOS):
        yield from agent_rows(scenario, drawer.rng)
    answers = [scenario for scenario in chat if scenario["id"].startswith("answers")]
    others = [scenario for scenario in chat if scenario not in answers]
    for scenario in (*drawer.draw(others, CHAT_SCENARIOS), *drawer.draw(answers, ANSWER_SCENARIOS)):
        yield from training_rows(scenario, chat, drawer.rng)


def short_rows(short: list[Row], drawer: Drawer) -> Iterator[Row]:
    for kinds, count in SHORT.items():
        for scenario in drawer.draw([one for one in short if one["id"].startswith(kinds)], count):
            yield from minimal_pairs(scenario, drawer.rng)


def summary_rows(ragtruth: list[Row], parse: Language, drawer: Drawer) -> Iterator[Row]:
    """Faults made by rule. Many summarisers write in lower case, which must not look like a fault."""
    rng = drawer.rng
    summaries = [row for row in split(ragtruth, "group")[0] if row["task"] == "Summary"]
    for row in drawer.draw(summaries, SPLICED, "spliced"):
        if spliced := spliced_row(parse(row["context"]), row["group"], rng):
            yield {**spliced, "response": spliced["response"].lower()} if rng.random() < 0.5 else spliced
    for row in drawer.draw([row for row in summaries if row["label"] == "grounded"], WITHHELD, "withheld"):
        opening = " ".join(sentence.text for sentence in list(parse(row["response"]).sents)[:3])
        yield withheld_row(parse(row["context"]), opening, row["group"], rng)


def as_in_traffic(turns: list[Row], rng: random.Random) -> Iterator[Row]:
    """Each turn as it was, and a third of those that have one with a planted fault too."""
    for turn in turns:
        yield natural_row(turn)
        if "planted" in turn and rng.random() < 1 / 3:
            yield edited_row(turn, 1, rng)


def is_short(scenario: Row) -> bool:
    return any(map(scenario["id"].startswith, SHORT))


def is_english(turn: Row) -> bool:
    return not _NOT_ENGLISH.search(turn["messages"][turn["turn"]]["content"])


def split(rows: list[Row], key: str) -> tuple[list[Row], list[Row]]:
    """Those for training, and those for calibration."""
    return [row for row in rows if not held_out(row[key])], [row for row in rows if held_out(row[key])]


def main(public: Path, conversations: Path, output: Path, stages: int = 3) -> None:
    output.mkdir(parents=True, exist_ok=True)
    sets = {name: read(public / f"{name}.jsonl") for name, _ in PUBLIC}
    english = list(filter(is_english, read_turns(conversations)))
    turns, held_turns = split([turn for turn in english if not is_unseen(turn)], "group")
    agents, held_agents = split([s for s in read_data("agents/*.jsonl") if "foreign" not in s["id"]], "id")
    short, agents = list(filter(is_short, agents)), list(filterfalse(is_short, agents))
    chat, held_chat = split(read_data("*-*.jsonl") + read_data("answers/en-*.jsonl"), "id")

    rng = random.Random(SEED)
    write(output / "unseen-domains.jsonl", list(as_in_traffic(list(filter(is_unseen, english)), rng)))
    calibration = [{**row, "task": "agents"} for row in as_in_traffic(held_turns, rng)]
    calibration += [row for scenario in held_agents for row in agent_rows(scenario, rng, most_faults=1)]
    calibration += [
        {**row, "task": "chat"} for s in held_chat[:CALIBRATION_SCENARIOS] for row in natural_rows(s, rng)
    ]
    for name, count in CALIBRATION.items():
        held = split(sets[name], "group")[1]
        kind = "rag" if name.startswith("ragtruth") else "summaries"
        calibration += [{**row, "task": kind} for row in rng.sample(held, min(count, len(held)))]
    taken = {row["id"] for row in calibration}
    answers = split(sets["ragtruth"] + sets["ragtruth_train"], "group")[1]
    sound = [
        {**row, "task": "rag"} for row in answers if row["label"] == "grounded" and row["id"] not in taken
    ]
    write(output / "calibration.jsonl", calibration + rng.sample(sound, min(MORE_SOUND_ANSWERS, len(sound))))

    drawer, parse = Drawer(random.Random(SEED)), spacy.load(locate_pipeline(ExtractionSettings.load()))
    for stage in range(1, stages + 1):
        rows = [*public_rows(sets, drawer), *turn_rows(turns, drawer), *scenario_rows(agents, chat, drawer)]
        rows += short_rows(short, drawer)
        write(output / f"stage-{stage}.jsonl", [*rows, *summary_rows(sets["ragtruth"], parse, drawer)])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), *map(int, sys.argv[4:]))
