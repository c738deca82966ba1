"""Writes the multilingual verifier's training and calibration files.

    python models/recipe/mix_multilingual.py PUBLIC_FOLDER CONVERSATIONS_FOLDER OUTPUT_FOLDER [STAGES]

All of the public rows are English. The base model carries what they teach over to its other languages.
"""

import random
import sys
from pathlib import Path

from agents import agent_rows, minimal_pairs
from mix import (
    PUBLIC,
    SEED,
    Drawer,
    as_in_traffic,
    is_english,
    is_short,
    public_rows,
    scenario_rows,
    split,
    turn_rows,
)
from rows import read, read_data, write
from scenarios import natural_rows, training_rows
from turns import is_unseen, read_turns

CALIBRATION_ANSWERS = 120
SHARE = 0.2
"""Of what a stage of the English verifier takes from the public sets and from agents."""
SHORT_SCENARIOS = 120
SUBTLE = ("foreign-nuances", "nuances")


def main(public: Path, conversations: Path, output: Path, stages: int = 1) -> None:
    output.mkdir(parents=True, exist_ok=True)
    sets = {name: read(public / f"{name}.jsonl") for name, _ in PUBLIC}
    foreign = [turn for turn in read_turns(conversations) if not (is_english(turn) or is_unseen(turn))]
    turns, held_turns = split(foreign, "group")
    agents, held_agents = split(read_data("agents/*.jsonl"), "id")
    short = list(filter(is_short, agents))
    chat, held_chat = split(read_data("multilingual/*.jsonl") + read_data("answers/fr-*.jsonl"), "id")

    rng = random.Random(SEED)
    of_agents = [
        row for s in held_agents if "foreign" in s["id"] for row in agent_rows(s, rng, most_faults=1)
    ]
    answers = [row for row in split(sets["ragtruth"], "group")[1] if row["task"] == "QA"]
    calibration = [{**row, "task": "agents"} for row in (*as_in_traffic(held_turns, rng), *of_agents)]
    calibration += [{**row, "task": "chat"} for s in held_chat for row in natural_rows(s, rng)]
    write(output / "calibration.jsonl", calibration + answers[:CALIBRATION_ANSWERS])

    drawer = Drawer(random.Random(SEED))
    for stage in range(1, stages + 1):
        english = [*public_rows(sets, drawer), *scenario_rows(agents, [], drawer)]
        rows = [row for row in (*english, *turn_rows(turns, drawer)) if rng.random() < SHARE]
        rows += [row for s in drawer.draw(short, SHORT_SCENARIOS) for row in minimal_pairs(s, rng)]
        rows += [row for s in agents if "foreign" in s["id"] for row in agent_rows(s, rng)]
        rows += [row for s in agents if s["id"].startswith(SUBTLE) for row in minimal_pairs(s, rng)]
        rows += [row for scenario in chat for row in training_rows(scenario, chat, rng)]
        write(output / f"stage-{stage}.jsonl", rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), *map(int, sys.argv[4:]))
