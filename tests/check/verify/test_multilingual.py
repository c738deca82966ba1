import pytest

from claimwatch import Checker
from claimwatch.check.judge.calibration import Calibration, bundled_calibration
from tests.support.commands import claimwatch, write_lines

FRENCH = "Le musée est fermé le lundi. Le billet coûte douze euros et donne accès au jardin."


@pytest.fixture(scope="module")
def multilingual():
    return Checker(multilingual=True)


@pytest.mark.parametrize(
    ("context", "template", "right", "wrong"),
    [
        (FRENCH, "Le musée n'ouvre pas le lundi. L'entrée coûte {} euros.", "douze", "vingt"),
        (FRENCH, "The museum is closed on Mondays. A ticket costs {} euros.", "12", "20"),
        (
            "Музей закрыт по понедельникам. Билет стоит двести рублей.",
            "В понедельник музей не работает. Вход стоит {} рублей.",
            "двести",
            "пятьсот",
        ),
        ("博物馆周一闭馆。门票二十元。", "博物馆星期一不开放。门票是{}元。", "二十", "五十"),
    ],
    ids=["french", "mixed", "russian", "chinese"],
)
def test_the_wrong_sentence_is_flagged_and_no_other(multilingual, context, template, right, wrong):
    assert multilingual.check(context=context, response=template.format(right)).status == "grounded"
    reply = template.format(wrong)
    verdict = multilingual.check(context=context, response=reply)
    assert [triplet.label for triplet in verdict.triplets] == ["supported", "contradicted"]
    assert wrong[0] in reply[slice(*verdict.triplets[1].fault_span)]
    assert verdict.model.startswith("multilingual-verifier@")
    assert verdict.calibration == "multilingual-3"


def test_english_still_goes_to_the_verifier(multilingual):
    verdict = multilingual.check(context="Shipping is free.", response="You pay nothing for shipping.")
    assert verdict.model.startswith("verifier@")


def test_thresholds_fitted_to_french_apply_to_french_alone(multilingual, tmp_path):
    rows = [
        {"context": FRENCH, "response": f"Le billet d'entrée au musée coûte {price} euros.", "label": label}
        for price, label in [("douze", "grounded")] * 3 + [("vingt", "hallucinated")]
    ]
    path = tmp_path / "french.json"
    arguments = [write_lines(tmp_path / "rows", rows), "--max-false-flags", 0.25, "--output", path]
    assert "--multilingual-calibration" in claimwatch("calibrate", *arguments, checker=multilingual).out
    fitted = Calibration.load(path)
    assert fitted.weights != bundled_calibration("verifier", True).weights
    english = {"context": "Shipping is free.", "response": "You pay nothing for shipping."}
    verdicts = Checker(multilingual=True, multilingual_calibration=path).check_many([rows[0], english])
    assert [verdict.calibration for verdict in verdicts] == [
        fitted.name,
        bundled_calibration("screened-verifier", True).name,
    ]
