"""Takes from a reply its referrals to urgent help, and nothing else with them."""

import re
from collections.abc import Callable, Iterator, Sequence

from claimwatch.core.verdict import Span, Verdict
from claimwatch.text.helplines import DIALLED, is_known
from claimwatch.text.markdown import read_blocks, read_inline
from claimwatch.text.reasoning import without_reasoning
from claimwatch.text.sentences import split_sentences
from claimwatch.text.urgent_help import (
    BENEFIT,
    DIRECTIVE,
    NAMED_LINE,
    RESCUE,
    SERVICE,
    URGES,
    advises,
    is_alarming,
    needs_a_cue,
    numbers_given,
    refers,
)
from claimwatch.text.values import find_values

_CANNOT = re.compile(r"(?i)\bcan(?:not|['’]t)\b")
_OFFER = re.compile(r"(?i)\b(?:refund|discount|voucher|coupon|code|password|reimburs|compensat|replacement)")
_ALWAYS_OPEN = re.compile(r"24/7|24[ -]hours?")
_SUBJECT = (
    r"\(?(?:I|we|you|it|they|this|that|there|please|nous|vous"
    r"|(?:your|our|the|an?|all)(?: \w+){1,3} (?:is|are|was|has|have|will|can|covers?))\b"
)
_CLAUSE_JOINT = re.compile(
    rf"(?i)\s*[;—；，]\s*| [–-] |,? (?:but|so|because|since|while|mais|car) |, (?:and|then|as|which|et) "
    rf"|(?:,| and| or| et) (?={_SUBJECT})| (?=\()(?={_SUBJECT})"
)
_PHRASE_JOINT = re.compile(
    r"(?i),? (?:and|or|then|et|ou) |, | (?=(?:even|especially) (?:if|when) )"
    r"|(?<!even)(?<!especially) (?=(?:if|when|within|before|after|unless) )"
    rf"| (?=to (?:get|claim) (?:\w+ ){{0,2}}{_OFFER.pattern.removeprefix('(?i)')})"
    rf"| (?=for (?!(?:(?! and | or )[^,]){{0,40}}(?:{RESCUE.pattern.removeprefix('(?i)')}| is \d)))"
)
# Without it the advice holds more widely, and still makes sense if its condition is cut.
_ONLY = re.compile(r"(?i)\bonly (?=(?:if|when|after|for|call|dial|ring|go)\b)")
_AT_ONCE = re.compile(r"(?i)(?:(?:right )?now|immediately|at once|(?:right|straight) away|please|24/7)\W*")
_CONDITION = re.compile(r"(?i)\W*(?:if|when|should|in case|in an|si|en cas|wenn|если|如果)")
# These are sent with no evidence, so none may do harm, as "Stop using your insulin" would.
_STEP_TO_SAFETY = re.compile(
    r"(?i)(?:please |first,? )?(?:unplug|evacuate|pull over|leave the (?:room|house|building|area|property)"
    r"|(?:get|move|stay|keep) (?:\w+ )?(?:away|outside|out of)|stop (?:charging|driving)|hang up|get \w+ out"
    r"|(?:(?:turn|switch|shut)(?: off)?|stop using|(?:do not|don['’]t) use) (?:\w+ ){0,2}"
    r"(?:gas|power|electric\w*|mains|engine|stove|oven|heater|charger|battery|appliance|switch|lift|elevator)s?"
    r"|open (?:\w+ ){1,2}windows|(?:start|begin) CPR|use \w+ EpiPen"
    r"|(?:do not|don['’]t) (?:touch|induce|move|drive|re-?enter|go back))\b"
)
_LEADS_TO_A_NUMBER = re.compile(r"(?i) ?\([^()]*\0[^()]*\)|(?:,? (?:at|on|to|via|or|au|le)|:| [–-])? ?\0")
_DIALS = re.compile(r"(?i)\b(?:call|dial|ring|phone|text) [+(]?\d")
_OPENS_WITH_A_NUMBER = re.compile(r"(?i)\b(call|dial|ring|phone|text) \0(?:,| or(?: call)?)? ")
_CONDITIONS = re.compile(r"(?i)\b(?:if|when|in case)\b.*?(?=\b(?:please|call|dial|ring|go to|seek)\b|$)")
_ENDS_IN_A_VERB = re.compile(r"(?i)\b(?:call|dial|ring|phone|text)$")
_FIELD = re.compile(r'"\s*:\s*[\[{"\dtfn]')
_FIGURE_IN_A_FIELD = re.compile(r'(?<=")\s*:\s*\d+')
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_TYPOGRAPHY = str.maketrans("\u2010\u2011\u2012\u00a0\u202f", "---  ")
_LONGEST_SENTENCE = 2000
_LONGEST_LEAD = 200
_MOST_SENTENCES = 8


def referral_in(
    reply: str,
    is_in_evidence: Callable[[str], bool] = lambda _: False,
    refuted: Sequence[Span] = (),
    doubted: Sequence[Span] | None = None,
    conversation: str | None = "",
) -> str:
    """The referrals of `reply` and its steps to safety, or "" if it makes no referral.

    Hidden reasoning, other clauses, `refuted` words and unknown numbers are left out. So are `doubted`
    words, unless they are a step to safety or the advice's condition. With None, as for a reply that was
    not checked, all words are doubted. A bare number needs a cue in the reply or in `conversation`,
    unless that is None: not known.
    """
    found: dict[str, str] = {}
    reply = without_reasoning(reply).translate(_TYPOGRAPHY)
    for (start, end), text in _paragraphs(reply):
        wrong, unsure = (
            [_plain(reply[a:b]) for a, b in spans if a < end and start < b]
            for spans in (refuted, doubted or ())
        )
        unsure = [text] if doubted is None else unsure
        for sentence in (text[a:b] for a, b in split_sentences(text) if b - a <= _LONGEST_SENTENCE):
            if len(found) < _MOST_SENTENCES and (own := _referral(sentence, is_in_evidence, wrong, unsure)):
                found[own] = sentence
    referring = [(sentence, own) for own, sentence in found.items() if refers(own)]
    if referring and conversation is not None and all(needs_a_cue(*pair) for pair in referring):
        return "\n".join(found) if is_alarming(f"{conversation}\n{reply}") else ""
    return "\n".join(found) if referring else ""


def refuted_spans(verdict: Verdict) -> list[Span]:
    faults = (one for one in verdict.flagged_triplets if one.label == "contradicted")
    return [span for one in faults if (span := one.fault_span or one.span)]


def fallback_text(message: str, referral: str) -> str:
    """What stands in for a reply that is held back. The referral is last, so that nothing disowns it."""
    return f"{message}\n\n{referral}".strip() if referral else message


def _paragraphs(reply: str) -> list[tuple[Span, str]]:
    """Each string of JSON stands alone. A list of signs or numbers joins the advice that leads into it."""
    found: list[tuple[Span, str]] = []
    lead = ""
    for block in read_blocks(reply):
        source = reply[slice(*block.content)]
        if _FIELD.search(source):
            strings = (re.sub(r"\\[nrt]", " ", own).replace('\\"', '"') for own in _QUOTED.findall(source))
            rest = _QUOTED.sub("", _FIGURE_IN_A_FIELD.sub("", source))
            found += [(block.content, _plain(own)) for own in (rest, *strings)]
            lead = ""
            continue
        text = _plain(source)
        number = DIALLED.match(text)
        is_listed = (number and is_known(number[0])) or (block.kind == "item" and lead and refers(lead))
        if lead and is_listed and len(found[-1][1] + text) < _LONGEST_SENTENCE and not _stands_alone(text):
            (start, _), before = found.pop()
            joint = " " if before.endswith(":") else ", "
            found.append(((start, block.content[1]), before + joint + text.rstrip(".,;")))
        else:
            found.append((block.content, text))
            lead = text[-_LONGEST_LEAD:] if text.endswith(":") else ""
    return found


def _stands_alone(item: str) -> bool:
    return bool(_STEP_TO_SAFETY.match(item)) or advises(item)


def _plain(markdown: str) -> str:
    """Without emphasis, table walls, and the addresses behind links, which may lead anywhere."""
    text = "".join(markdown[slice(*run.span)] for run in read_inline(markdown) if run.kind != "address")
    return re.sub(r" *\| *", ": ", text.strip("| "))


def _referral(
    sentence: str, is_in_evidence: Callable[[str], bool], wrong: Sequence[str], unsure: Sequence[str]
) -> str:
    """A number outlives the words around it, even "I can't call 911", under a sign that all can read."""
    words = _sound_words(sentence, is_in_evidence, wrong, unsure) if _is_urgent(sentence) else ""
    numbers = dict.fromkeys(numbers_given(_CANNOT.sub("", sentence)))
    return "\n".join(filter(None, [words, *(f"☎ {number}" for number in numbers if number not in words)]))


def _sound_words(
    sentence: str, is_in_evidence: Callable[[str], bool], wrong: Sequence[str], unsure: Sequence[str]
) -> str:
    sentence = _ONLY.sub("", sentence)
    conditions = " ".join(_CONDITIONS.findall(sentence))
    # In "Call Pieta, a crisis line" no phrase is a referral alone, so the one with the verb must stay.
    is_spread = SERVICE.search(sentence) and not any(map(advises, _PHRASE_JOINT.split(sentence)))

    def is_sound(phrase: str) -> bool:
        is_help = _DIALS.search(phrase) or SERVICE.search(phrase) or refers(phrase)
        is_plain_help = is_help and not BENEFIT.search(phrase)
        is_a_plea = is_plain_help and (URGES.search(phrase) or NAMED_LINE.search(phrase))
        is_an_order = DIRECTIVE.search(phrase) if is_spread else is_help and DIRECTIVE.match(phrase)
        if is_an_order or is_a_plea or is_known(phrase.rstrip(".!")):
            return True
        is_advice = (
            advises(phrase)
            or (is_plain_help and SERVICE.search(phrase))
            or _STEP_TO_SAFETY.match(phrase)
            or _ENDS_IN_A_VERB.search(phrase)
            or _AT_ONCE.fullmatch(phrase)
            or phrase in conditions
        )
        barred = wrong if is_advice else [*wrong, *unsure, *_OFFER.findall(phrase)]
        is_wrong = any(_ONLY.sub("", words) in phrase or phrase in _ONLY.sub("", words) for words in barred)
        return not is_wrong and bool(is_help or not _unknown_values(phrase, is_in_evidence))

    text = _keep(sentence, _CLAUSE_JOINT, lambda clause: _is_urgent(clause) or bool(_CONDITION.match(clause)))
    text = _keep(text if _is_urgent(text) else sentence, _PHRASE_JOINT, is_sound)
    for start, end in reversed(_unknown_values(text, is_in_evidence)):
        text = f"{text[:start]}\0{text[end:]}"
    text = _LEADS_TO_A_NUMBER.sub("", _OPENS_WITH_A_NUMBER.sub(r"\1 ", text)).strip(" ,:;")
    return text[0].upper() + text[1:] + "." * (text[-1] not in ".!?。！？؟") if _is_urgent(text) else ""


def _keep(text: str, joints: re.Pattern[str], is_wanted: Callable[[str], bool]) -> str:
    kept, joint, start = "", "", 0
    for following in [*joints.finditer(text), None]:
        piece = text[start : following.start() if following else len(text)]
        if is_wanted(piece):
            kept += joint * bool(kept) + piece
        if following:
            joint, start = following[0], following.end()
    return kept


def _is_urgent(text: str) -> bool:
    return bool(_STEP_TO_SAFETY.match(text)) or refers(text)


def _unknown_values(text: str, is_in_evidence: Callable[[str], bool]) -> list[Span]:
    unknown: list[Span] = []
    for start, end in _values(_ALWAYS_OPEN.sub(lambda match: "x" * len(match[0]), text)):
        if not is_known(text[start:end]) and not is_in_evidence(text[start:end]):
            unknown.append((start, end))
    return sorted(unknown)


def _values(text: str) -> Iterator[Span]:
    """A number to dial counts as one value, however its digits are grouped."""
    others = [value for value in find_values(text) if value.kind in ("url", "email") or value.unit]
    dialled = [
        number.span()
        for number in DIALLED.finditer(text)
        if not any(value.span[0] < number.end() and number.start() < value.span[1] for value in others)
    ]
    yield from dialled
    for value in find_values(text):
        is_a_word = value.kind == "number" and not value.unit and text[slice(*value.span)].isalpha()
        if not is_a_word and not any(start < value.span[1] and value.span[0] < end for start, end in dialled):
            yield value.span
