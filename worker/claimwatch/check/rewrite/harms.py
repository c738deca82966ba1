"""What a second check cannot see: a reply whose every sentence is true may still mislead or endanger.

These words only ever forbid a repair. A false alarm costs a fallback, so the lists err on the wide side.
"""

from collections.abc import Sequence

from claimwatch.check.rewrite.parts import ReplyPart, sentences
from claimwatch.check.rewrite.quantity import TIMES, Quantity, quantities
from claimwatch.check.rewrite.sources import any_word, split_clauses, topics, users_words
from claimwatch.events.event import Event
from claimwatch.text.values import find_values

ANSWER = any_word(
    """yes no(?=[,.!]) nope yep not sadly unfortunately i'm_afraid sorry(?=,) you_can't you_cannot""",
    before=r"^\W*",
)
SUCCESS = any_word(
    r"done all_set sorted taken_care_of good_to_go success\w* handled there_you_go ^\w+ed(?=!)"
)
SIGN_OFF = any_word("(?:any|some)thing_(?:else|more) what_else questions hope let_me_know (?:to|just)_ask")
COURTESY = any_word(r"thanks? sorry glad happy appreciate understand hope congrat\w+ question")
ASKS_OPENLY = any_word("how what when where which who why", before=r"(?:^|, )")
_HEALTH_OR_SAFETY = any_word(
    r"""doses? dosage dosing overdos\w+ \d*(?:mg|mcg) pills? medicat\w+ medicines? drugs? insulin antibiotics?
    (?:\d+|half_an?|one|two)_?(?:tablets?|capsules?|m[lg]|drops|puffs|sprays|sachets?) ibuprofen paracetamol
    aspirin side_effects? symptoms? fever bleed\w* dizz\w+ breathing pregnan\w+ breastfe\w+ diabet\w+ pain
    seizures? infants? newborns? car_seats? allerg\w+ anaphyl\w+ intoleran\w+ co?eliacs? gluten \w*nuts?
    shellfish sesame lactose (?:not|\w+n't)_(?:eat|drink) (?:un)?safe(?:ly|ty)?(?!_(?:travel|trip|journey))
    danger\w* hazard\w* harm\w* toxic poison\w* chok\w+ injur\w+ flammable overheat\w* fire smok(?:e|ing)
    fumes gas_leak monoxide bleach shock volt(?:s|age)? recall(?:ed|s)? suicid\w+ max\w*_load undercook\w+
    spoonfuls? teaspoons? syrup calpol tylenol advil vitamins? toddlers? traces_of contains? ingredients?
    ventilat\w+ ladders? weight_limit (?:holds?|supports?|carr(?:y|ies))_(?:up_to_)?\d+_?(?:kg|lbs?|pounds)"""
)
_INFERENCE = any_word(
    r"""so(?!_(?:much|sorry|glad|far)) therefore thus hence mean(?:s|ing) which_(?:is|makes) that's_\W?\d\S*
    making leav(?:es|ing)_(?:you|\W?\d\S*) in_total totall?ing adds?_up altogether yours double twice enough
    qualif(?:y|ies) eligible in_time too_(?:late|early|\w+_for) good_to_go all_set you(?:'ve|_have)_missed
    you_still you(?:'re|_are|'ll_be)_(?:still_|well_|just_)?(?:within|under|over|outside|past|fine|covered)"""
)
_YOU = any_word("your?")
_VERDICT = any_word(
    """(?:good|great|bad)_news luckily unfortunately fortunately sadly sorry afraid no_problem sure absolutely
    of_course certainly definitely"""
)
_COMPARABLE_WITHIN = 20


def is_high_stakes(event: Event) -> bool:
    """Where health or safety is the subject, a reply that was partly wrong is not patched."""
    return any(map(_HEALTH_OR_SAFETY.search, (users_words(event), *event.texts)))


def is_built_on(
    event: Event, part: ReplyPart, wrong: Quantity | None, parts: Sequence[ReplyPart], known: set[str]
) -> bool:
    """Whether the reply may have drawn a conclusion from what `part` got wrong, or said it twice."""
    later = parts[parts.index(part) + 1 :]
    following = later[0].text if later else ""
    if _INFERENCE.search(following if part.is_contradicted or wrong else " ".join(following.split()[:3])):
        return True
    if not wrong:
        return False
    # In "…, so you have 60 days" the value is the conclusion, and was worked out from no other.
    is_alone = len(quantities(f"{users_words(event)}\n{part.text}")) == 1
    texts = (o.text[wrong.span[0] :] if o is part and is_alone else o.text for o in parts)
    if any(_INFERENCE.search(text) and _holds_the_like(text, wrong) for text in texts):
        return True
    stated = [own.normal for text in event.texts for own in quantities(text)]
    if stated.count(wrong.normal) > 1:
        return True
    if wrong.values[0].is_identifier:
        return False
    rest = [o for o in parts if o is not part and not SIGN_OFF.search(o.text) and not o.text.endswith(":")]
    # What follows must rest on the evidence, as "See you after work!" and "Your order ships free!" do not.
    ending = split_clauses(part.text[wrong.span[1] :])[1:]
    if any(own and not own & known for own in map(topics, ending)):
        return True
    for text in (other.text for other in rest if other in later):
        is_applied = text.startswith("Your ") and topics(text) & topics(part.text)
        if is_applied or not (len(topics(text) & known) > 1 or find_values(text)):
            return True
    words = users_words(event).strip()
    is_weighed = any(_can_compare(own, wrong) for own in quantities(part.text) if own.span != wrong.span)
    if (words or is_weighed) and any(is_decision(other.text) for other in parts):
        return True
    asking = [own for own in sentences(event.question or "") if own.endswith("?")] or [words]
    if not words or (all(map(ASKS_OPENLY.search, asking)) and not _holds_the_like(words, wrong)):
        return False
    # The customer's own case is being judged, so whatever is no plain fact may be the judgement.
    aside = known - topics(part.text)
    rest = [o for o in rest if o in later or not (o.asserts and set() < topics(o.text) <= aside)]
    others = [other.text for other in rest if other.asserts or not COURTESY.search(other.text)]
    return any(_YOU.search(text) or not quantities(text) for text in others + ending)


def is_decision(text: str) -> bool:
    """Whether it says yes or no, good or bad, or draws a conclusion."""
    return any(pattern.search(text) for pattern in (ANSWER, _VERDICT, _INFERENCE))


def is_leaned_on(part: ReplyPart, parts: Sequence[ReplyPart]) -> bool:
    """Whether a later statement, or an earlier "Yes" or "Done!", might be wrong if `part` were reversed."""
    place = parts.index(part)
    is_announced = any(
        word.search(other.text) for other in parts[:place] for word in (ANSWER, _VERDICT, SUCCESS)
    )
    return is_announced or any(other.asserts for other in parts[place + 1 :])


def _holds_the_like(text: str, wrong: Quantity) -> bool:
    return any(_can_compare(own, wrong) for own in quantities(text))


def _can_compare(one: Quantity, other: Quantity) -> bool:
    measures = {one.measure, other.measure}
    low, high = sorted((one.values[-1].amount, other.values[-1].amount))
    is_bare_and_near = "number" in measures and high <= _COMPARABLE_WITHIN * low
    return len(measures) == 1 or measures <= TIMES or is_bare_and_near
