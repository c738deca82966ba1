"""The int8 builds that users get. They go in the usual cache, which the other tests share."""

from claimwatch.nli import Pair, load_model
from claimwatch.settings.model import ModelSettings


def test_the_verifier_doubts_the_wrong_number_most():
    model = load_model(ModelSettings(device="cpu"))
    reply = "Returns are accepted for 90 days. Postage is free."
    [reading] = model.read([Pair("Returns are accepted for 30 days. We pay the postage.", reply)])
    start, _ = reading.offsets[reading.probabilities[:, 0].argmin()]
    assert start < reply.index("Postage")
    assert model.name.startswith("verifier@6f5cf0a+int8.")
    assert model.manifest.agreement.labels >= 300
