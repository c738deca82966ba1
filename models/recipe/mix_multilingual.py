"""Writes the multilingual verifier's training and calibration files.

    python models/recipe/mix_multilingual.py PUBLIC_FOLDER OUTPUT_FOLDER

All of the public rows are English. The base model carries what they teach over to its other languages.
"""

import random
import sys
from pathlib import Path

from mix import (
    SEED,
    Counts,
    held_out,
    least_seen,
    own_rows,
    public_rows,
    read_public,
    read_scenarios,
    usable,
    write,
)
from scenarios import natural_rows

FIRST_STAGE: Counts = {
    "QA": (150, 150),
    "Summary": (40, 30),
    "refchecker": (60, 80),
    "dialogue": (100, 100),
}
SECOND_STAGE: Counts = {
    "QA": (50, 70),
    "Summary": (25, 25),
    "refchecker": (30, 40),
    "dialogue": (50, 50),
}


def main(public: Path, output: Path) -> None:
    rng = random.Random(SEED)
    output.mkdir(parents=True, exist_ok=True)
    sets = read_public(public)
    foreign, french_answers = read_scenarios("multilingual/*.jsonl"), read_scenarios("answers/fr-*.jsonl")
    kept, own = usable(sets), [scenario for scenario in foreign if not held_out(scenario["id"])]

    first = [*own_rows(own * 2, 10, rng), *own_rows(rng.sample(read_scenarios("*.jsonl"), 60), 0, rng)]
    first += public_rows(kept, FIRST_STAGE, rng)
    write(output / "first.jsonl", first, rng)

    answers = [s for s in french_answers if not held_out(s["id"])] * 4 + read_scenarios("answers/en-*.jsonl")
    second = [*own_rows(own + answers, 10, rng), *least_seen(kept, SECOND_STAGE, first, rng)]
    write(output / "second.jsonl", second, rng)

    unseen = [scenario for scenario in foreign + french_answers if held_out(scenario["id"])]
    calibration = [row for scenario in unseen * 2 for row in natural_rows(scenario, rng)]
    public_answers = [row for row in sets["ragtruth"] if row["task"] == "QA"] + sets["refchecker"]
    calibration += [row for row in public_answers if held_out(row["group"])]
    write(output / "calibration.jsonl", calibration, rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
