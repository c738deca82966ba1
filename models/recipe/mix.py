"""Writes the verifier's training and calibration files.

    python models/recipe/mix.py PUBLIC_FOLDER OUTPUT_FOLDER

PUBLIC_FOLDER holds the labelled public sets that models/README.md lists, one JSON Lines file each.
"""

import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import spacy
from scenarios import Row, natural_rows, obligation_rows, render, stray_row, training_rows
from spacy.language import Language
from spacy.tokens import Doc
from splices import spliced_row
from withheld import withheld_row

from claimwatch.extract.pipeline import locate_pipeline
from claimwatch.settings.extraction import ExtractionSettings

Counts = dict[str, tuple[int, int]]
"""How many faulty and sound replies to draw from each public set."""

SEED = 7
CALIBRATION_SHARE = 0.12
PUBLIC_SETS = ("ragtruth", "refchecker", "wice", "q2", "begin", "dialfact")
FIRST_STAGE: Counts = {
    "ragtruth": (330, 270),
    "refchecker": (45, 70),
    "wice": (20, 15),
    "dialogue": (110, 110),
}
SECOND_STAGE: Counts = {
    "ragtruth": (200, 240),
    "refchecker": (40, 70),
    "wice": (15, 15),
    "dialogue": (50, 50),
}
THIRD_STAGE: Counts = {
    "QA": (110, 170),
    "Summary": (110, 130),
    "Data2txt": (70, 90),
    "refchecker": (35, 55),
    "dialogue": (40, 40),
}
SECOND_STAGE_ONLY = "helpdesk"
SCENARIOS = Path(__file__).parent.parent / "data"
# BEGIN and Q2 call opinions and small talk unsupported. We don't, so such rows are left out.
_SMALL_TALK = re.compile(r"\b(i|me|my|we|you|your|love|great|cool|wow|sure|lol|haha)\b|[?!]", re.IGNORECASE)


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def read_public(folder: Path) -> dict[str, list[Row]]:
    return {name: read(folder / f"{name}.jsonl") for name in PUBLIC_SETS}


def read_scenarios(pattern: str) -> list[Row]:
    return [scenario for path in sorted(SCENARIOS.glob(pattern)) for scenario in read(path)]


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


def own_rows(scenarios: list[Row], strays: int, rng: random.Random) -> Iterator[Row]:
    for scenario in scenarios:
        yield from training_rows(scenario, scenarios, rng)
    for _ in range(strays):
        one, other = rng.sample(scenarios, 2)
        yield stray_row(one, other, rng)


def public_rows(sets: dict[str, list[Row]], counts: Counts, rng: random.Random) -> Iterator[Row]:
    for name, (faulty, sound) in counts.items():
        yield from some(sets[name], "hallucinated", faulty, rng) + some(sets[name], "grounded", sound, rng)


def news_rows(docs: list[tuple[str, Doc]], attempts: int, rng: random.Random) -> Iterator[Row]:
    for _ in range(attempts):
        group, doc = rng.choices(docs, weights=[min(len(doc), 700) for _, doc in docs])[0]
        if row := spliced_row(doc, group, rng):
            yield row


def withheld_rows(public: list[Row], news: list[Row], parse: Language, rng: random.Random) -> Iterator[Row]:
    for row in some([row for row in public if row["task"] == "Summary"], "grounded", 75, rng):
        opening = " ".join(sentence.text for sentence in list(parse(row["response"]).sents)[:3])
        yield withheld_row(parse(row["context"]), opening, row["group"], rng)
    for scenario in news * 2:
        summary = " ".join(render(turn["r"], 0, rng)[0] for turn in rng.sample(scenario["turns"], 2))
        yield withheld_row(parse(scenario["context"]), summary, scenario["id"], rng)


def least_seen(
    sets: dict[str, list[Row]], counts: Counts, seen: list[Row], rng: random.Random
) -> Iterator[Row]:
    """Like `public_rows`, but the rows that earlier stages read least go first."""
    times = Counter(row["id"] for row in seen)
    for name, wanted in counts.items():
        rows = sorted(sets[name], key=lambda row: (times[row["id"]], rng.random()))
        for label, count in zip(("hallucinated", "grounded"), wanted, strict=True):
            yield from [row for row in rows if row["label"] == label][:count]


def write(path: Path, rows: list[Row], rng: random.Random) -> None:
    path.write_text("".join(json.dumps(lower_at_times(row, rng)) + "\n" for row in rows), encoding="utf-8")
    print(f"{path}: {len(rows)} replies")


def usable(sets: dict[str, list[Row]]) -> dict[str, list[Row]]:
    """The public rows that training may draw on."""
    kept = {name: [row for row in rows if not held_out(row["group"])] for name, rows in sets.items()}
    kept["refchecker"] = [row for row in kept["refchecker"] if len(str(row["context"])) < 1500]
    kept["dialogue"] = [
        {**row, "question": None}
        for row in kept["q2"] + kept["begin"] + kept["dialfact"]
        if not _SMALL_TALK.search(row["response"]) and len(str(row["context"])) < 400
    ]
    for row in kept["ragtruth"]:
        kept.setdefault(row["task"], []).append(row)
    return kept


def main(public: Path, output: Path) -> None:
    rng = random.Random(SEED)
    output.mkdir(parents=True, exist_ok=True)
    sets = read_public(public)
    scenarios = read_scenarios("*.jsonl")
    early = [scenario for scenario in scenarios if not scenario["id"].startswith(SECOND_STAGE_ONLY)]
    late = [scenario for scenario in scenarios if scenario["id"].startswith(SECOND_STAGE_ONLY)]
    kept, own = usable(sets), [scenario for scenario in early if not held_out(scenario["id"])]
    news = [s for s in own if isinstance(s["context"], str) and not s["turns"][0]["q"]]
    articles = {row["group"]: row["context"] for row in kept["ragtruth"] if row["task"] == "Summary"}
    articles |= {scenario["id"]: scenario["context"] for scenario in news}
    parse = spacy.load(locate_pipeline(ExtractionSettings.load()))
    docs = [(group, parse(text)) for group, text in articles.items()]

    first = [*own_rows(own, 25, rng), *public_rows(kept, FIRST_STAGE, rng), *news_rows(docs, 400, rng)]
    calibration = [row for s in early if held_out(s["id"]) for row in natural_rows(s, rng)]
    write(output / "first.jsonl", first, rng)

    seen = {row["id"] for row in first}
    unseen = {name: [row for row in rows if row["id"] not in seen] for name, rows in kept.items()}
    again = [s for s in late if not held_out(s["id"])] + rng.sample(own, 50) + news
    second = [*own_rows(again, 10, rng), *public_rows(unseen, SECOND_STAGE, rng), *news_rows(docs, 250, rng)]
    second += some([row for row in kept["ragtruth"] if row["id"] in seen], "hallucinated", 70, rng)
    second += [row for scenario in own for row in obligation_rows(scenario, rng)]
    second += withheld_rows(kept["ragtruth"], news, parse, rng)
    write(output / "second.jsonl", second, rng)

    calibration += [row for s in late if held_out(s["id"]) for row in natural_rows(s, rng)]
    calibration += [row for name in PUBLIC_SETS[:2] for row in sets[name] if held_out(row["group"])]
    write(output / "calibration.jsonl", calibration, rng)

    chat = rng.sample(own + [s for s in late if not held_out(s["id"])], 110)
    third = [*own_rows(chat, 10, rng), *least_seen(kept, THIRD_STAGE, first + second, rng)]
    third += [*news_rows(docs, 350, rng), *withheld_rows(kept["ragtruth"], news, parse, rng)]
    third += [row for scenario in chat * 2 for row in obligation_rows(scenario, rng)]
    write(output / "third.jsonl", third, rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
