import pytest

from claimwatch.evaluate.labelled import Fault, read_labelled
from claimwatch.settings.input import InputSettings
from tests.support.commands import claimwatch, write_lines

PASSAGES = "passage 1:Ferries leave hourly.\n\npassage 2:Dogs ride free.\n\n"
SOURCES = [
    {"source_id": "1", "task_type": "QA", "source_info": {"question": "ferry times", "passages": PASSAGES}},
    {"source_id": "2", "task_type": "Data2txt", "source_info": {"name": "Moss Cafe", "WiFi": None}},
    {"source_id": "3", "task_type": "Summary", "source_info": "The bridge reopened on Monday."},
]
CONFLICT = {"start": 14, "end": 19, "text": "daily", "meta": None, "label_type": "Evident Conflict"}


def response(source, text, labels=(), split="test"):
    named = {"id": f"1{source}", "source_id": source, "model": "bot", "temperature": 0.7, "quality": "good"}
    return named | {"labels": list(labels), "split": split, "response": text}


def sentence(text, *votes):
    return {"sentence": text, "responses": [{"worker_id": 1, "response": vote} for vote in votes]}


def converted(tmp_path, *arguments):
    assert claimwatch("convert", *arguments, "--output", tmp_path / "out.jsonl").status == 0
    return list(read_labelled([tmp_path / "out.jsonl"], InputSettings()))


def test_ragtruth_becomes_labelled_events(tmp_path):
    write_lines(tmp_path / "source_info.jsonl", SOURCES)
    responses = [
        response("1", "Ferries leave daily.", [CONFLICT]),
        response("2", "It is called Moss Cafe."),
        response("3", "The bridge is open.", split="train"),
    ]
    write_lines(tmp_path / "response.jsonl", responses)
    answer, overview, summary = converted(tmp_path, "ragtruth", tmp_path)
    assert [passage.content for passage in answer.event.context] == [
        "Ferries leave hourly.",
        "Dogs ride free.",
    ]
    assert (answer.event.question, answer.task, answer.group) == ("ferry times", "QA", "ragtruth-1")
    assert answer.faults == (Fault((14, 19), "contradicted"),)
    assert (overview.faulty, overview.event.context[0].content) == (False, SOURCES[1]["source_info"])
    assert converted(tmp_path, "ragtruth", tmp_path, "--split", "train") == [summary]


def test_qags_sentences_go_by_majority(tmp_path):
    true, false = sentence("It rained.", "yes", "yes", "no"), sentence("It snowed.", "yes", "no", "no")
    summaries = [{"article": "Rain fell.", "summary_sentences": parts} for parts in ([true, false], [true])]
    bad, good = converted(tmp_path, "qags", write_lines(tmp_path / "mturk_xsum.jsonl", summaries))
    assert (bad.event.response, bad.faults) == ("It rained. It snowed.", (Fault((11, 21)),))
    assert (bad.faulty, good.faulty, bad.group) == (True, False, good.group)


@pytest.mark.parametrize(
    ("responses", "cause"),
    [
        ([response("1", "Yes."), response("9", "Yes.")], "line 2: its source_id is not in"),
        ([response("1", "Yes."), SOURCES[0]], "line 2: `id` is missing"),
        ([], "no rows"),
    ],
)
def test_a_damaged_download_converts_nothing(tmp_path, responses, cause):
    write_lines(tmp_path / "source_info.jsonl", SOURCES)
    write_lines(tmp_path / "response.jsonl", responses)
    ran = claimwatch("convert", "ragtruth", tmp_path)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err
