"""The int8 builds that users get. They go in the usual cache, which the other tests share."""

import pytest

from claimwatch.nli import LABELS, Pair, load_model
from claimwatch.settings.model import ModelSettings


def test_the_verifier_doubts_the_wrong_number_most():
    model = load_model(ModelSettings(device="cpu"))
    reply = "Returns are accepted for 90 days. Postage is free."
    [reading] = model.read([Pair("Returns are accepted for 30 days. We pay the postage.", reply)])
    start, _ = reading.offsets[reading.probabilities[:, 0].argmin()]
    assert start < reply.index("Postage")
    assert model.name.startswith("verifier@6f5cf0a+int8.")
    assert model.manifest.agreement.labels >= 300


@pytest.fixture(scope="module")
def multilingual():
    return load_model(ModelSettings(device="cpu"), "multilingual")


@pytest.mark.parametrize(
    ("premise", "true", "false"),
    [
        ("Le musée est fermé le lundi.", "Le musée n'ouvre pas le lundi.", "Le musée est ouvert le lundi."),
        ("Le colis pèse deux kilos.", "The parcel weighs two kilos.", "The parcel weighs ten kilos."),
        ("Музей закрыт по понедельникам.", "В понедельник музей закрыт.", "Музей открыт каждый день."),
        ("博物馆周一闭馆。", "博物馆星期一不开放。", "博物馆每天都开放。"),
    ],
)
def test_the_multilingual_model_reads_other_languages(multilingual, premise, true, false):
    readings = multilingual.read([Pair(premise, true), Pair(premise, false)])
    assert [LABELS[reading.probabilities.argmax()] for reading in readings] == ["supported", "contradicted"]
