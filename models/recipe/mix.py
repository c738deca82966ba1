"""Writes the verifier's training and calibration files.

    python models/recipe/mix.py PUBLIC_FOLDER SPACY_PIPELINE OUTPUT_FOLDER

PUBLIC_FOLDER holds the labelled public sets that models/README.md lists, one JSON Lines file each.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import spacy
from scenarios import Row, natural_rows, stray_row, training_rows
from splices import spliced_row

SEED = 7
CALIBRATION_SHARE = 0.12
SCENARIOS = Path(__file__).parent.parent / "data"
# BEGIN and Q2 call opinions and small talk unsupported. We don't, so such rows are left out.
_SMALL_TALK = re.compile(r"\b(i|me|my|we|you|your|love|great|cool|wow|sure|lol|haha)\b|[?!]", re.IGNORECASE)


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def held_out(group: str) -> bool:
    return crc32(group.encode()) % 100 < CALIBRATION_SHARE * 100


def some(rows: list[Row], label: str, count: int, rng: random.Random) -> list[Row]:
    matching = [row for row in rows if row["label"] == label]
    return rng.sample(matching, min(count, len(matching)))


def lower_at_times(row: Row, rng: random.Random) -> Row:
    """Many summarisers write in lower case. It must not look like a fault, or hide one."""
    draw = rng.random()
    if row["task"] != "news" or draw > 0.6:
        return row
    context = row["context"].lower() if draw < 0.3 and isinstance(row["context"], str) else row["context"]
    return {**row, "context": context, "response": row["response"].lower()}


def own_rows(scenarios: list[Row], rng: random.Random) -> Iterator[Row]:
    for scenario in scenarios:
        yield from training_rows(scenario, scenarios, rng)
    for _ in range(25):
        one, other = rng.sample(scenarios, 2)
        yield stray_row(one, other, rng)


def public_rows(sets: dict[str, list[Row]], rng: random.Random) -> Iterator[Row]:
    yield from some(sets["ragtruth"], "hallucinated", 330, rng) + some(sets["ragtruth"], "grounded", 270, rng)
    short = [row for row in sets["refchecker"] if len(str(row["context"])) < 1500]
    yield from some(short, "hallucinated", 45, rng) + some(short, "grounded", 70, rng)
    yield from some(sets["wice"], "hallucinated", 20, rng) + some(sets["wice"], "grounded", 15, rng)
    dialogue = [
        {**row, "question": None}
        for row in sets["q2"] + sets["begin"] + sets["dialfact"]
        if not _SMALL_TALK.search(row["response"]) and len(str(row["context"])) < 400
    ]
    yield from some(dialogue, "hallucinated", 110, rng) + some(dialogue, "grounded", 110, rng)


def news_rows(articles: dict[str, str], pipeline: str, rng: random.Random) -> Iterator[Row]:
    parse = spacy.load(pipeline)
    docs = [(group, parse(text)) for group, text in articles.items()]
    for _ in range(400):
        group, doc = rng.choices(docs, weights=[min(len(doc), 700) for _, doc in docs])[0]
        if row := spliced_row(doc, group, rng):
            yield row


def main(public: Path, pipeline: str, output: Path) -> None:
    rng = random.Random(SEED)
    scenarios = [scenario for path in sorted(SCENARIOS.glob("*.jsonl")) for scenario in read(path)]
    names = ("ragtruth", "refchecker", "wice", "q2", "begin", "dialfact")
    sets = {name: read(public / f"{name}.jsonl") for name in names}
    kept = {name: [row for row in rows if not held_out(row["group"])] for name, rows in sets.items()}
    own = [scenario for scenario in scenarios if not held_out(scenario["id"])]
    articles = {row["group"]: row["context"] for row in kept["ragtruth"] if row["task"] == "Summary"}
    articles |= {
        s["id"]: s["context"] for s in own if isinstance(s["context"], str) and not s["turns"][0]["q"]
    }

    training = [*own_rows(own, rng), *public_rows(kept, rng), *news_rows(articles, pipeline, rng)]
    calibration = [row for s in scenarios if held_out(s["id"]) for row in natural_rows(s, rng)]
    calibration += [row for name in names[:2] for row in sets[name] if held_out(row["group"])]
    output.mkdir(parents=True, exist_ok=True)
    for name, rows in (("training", training), ("calibration", calibration)):
        lines = (json.dumps(lower_at_times(row, rng)) + "\n" for row in rows)
        (output / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
        print(f"{name}: {len(rows)} replies")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
