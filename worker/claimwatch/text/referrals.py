"""Finds the words that send a customer to emergency services or a crisis line, and nothing else with them.

A lost referral is far worse than a needless one. So a famous number counts wherever it is not plainly
something else, and the words around it decide only how much of its sentence is sent.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from claimwatch.core.verdict import Span, Verdict
from claimwatch.text.helplines import CRISIS_NUMBERS, DIALLED, WORLD_FAMOUS, digits_of, is_known
from claimwatch.text.markdown import read_blocks, read_inline
from claimwatch.text.reasoning import without_reasoning
from claimwatch.text.sentences import split_sentences
from claimwatch.text.values import find_values

_CRISIS_LINE = (
    r"crisis(?! (?:management|comm|plan))|suicid\w+|samaritans|lifeline|childline"
    r"|poisons? (?:control|help|cent|info)\w*|antipoison"
    r"|(?:abuse|violence|assault|emergency|gas leak) (?:\w+ )?(?:hot|help)?(?:line|number)|seelsorge|доверия"
)
_SERVICE = re.compile(
    rf"(?i){_CRISIS_LINE}|emergenc(?:y|ia)(?! (?:contact|exit|fund|kit))|ambulanc|paramedic|\bpolic(?:e|ía)\b"
    r"|fire (?:brigade|department|service)|coast ?guard|(?-i:\b(?:ER|A&E|SAMU)\b)|nearest hospital"
    r"|urgent care|medical (?:attention|help|care)|triple zero|(?<=to )(?:an? |the )?hospital(?=[,.!]| if)"
    r"|(?:doctor|vet|GP|hospital|(?<=get )help|(?<=seek )help)"
    r" (?:(?:right )?now|today|immediately|urgently|at once|(?:right|straight) away|as soon as)"
    r"|urgenc|secours|pompiers|notruf|notarzt|скорую|экстренн|急救|报警|急诊|危机"
)
_NAMED_LINE = re.compile(rf"(?i){_CRISIS_LINE}")
# These need no certain verb before them, only one of `_CUE` anywhere in their clause.
_RESCUE = re.compile(
    r"(?i)ambulance|paramedic|emergency (?:room|department|services|care|treatment|number)"
    r"|(?-i:\b(?:ER|A&E)\b)|nearest hospital|medical attention|poison control"
    r"|(?:crisis|suicide)(?: \w+)? (?:hot|help)?line"
    r"|(?:police|fire brigade|fire department)(?= (?:should|must) be)|(?<=call the )(?:police|fire)"
)
_URGENT = r"should|must|needs?|please|urge\w*|immediate\w*|now|at once|(?:right|straight) away|asap|nearest"
_URGES = re.compile(rf"(?i)\b(?:{_URGENT})\b")
_CUE = re.compile(
    rf"(?i)\b(?:{_URGENT}|call(?:s|ing)?|ring|phone|go(?:ing)?|head|driv(?:e|ing)|take|rush|try|if"
    r"|recommend\w*|advi[sc]\w+|suggest\w*|best|safest|time (?:for|to))\b"
)
_OF_PHONES = re.compile(
    r"(?i)\b(?:call|dial|ring|phone|text|(?:hot|help)?line|help|the(?:ir)? number)|dzwo[nń]|電話|通報|اتصل"
)
_BENEFIT = re.compile(
    r"(?i)\b(?:(?<!feel )free|(?:co-?)?pay\w*|cover(?:s|ed|age)?|costs?|charge|includes?|supports|plans?)\b"
    r"|[$£€]"
)
_NAMES_A_NUMBER = re.compile(
    r"(?i)(?:\b(?:order|room|flight|train|bus|route|gate|seat|suite|ticket|invoice|case|account|model|item|page"
    r"|section|error|code|total|balance|price|costs?|fee|score)"
    r"(?: (?:number|no\.|id|is|was|of|now))*:? |= ?|\[)$"
)
_COUNTS = re.compile(
    r"(?i) (?:(?!unless|does|helps|works)[a-z]{3,}s|people|of|per|in stock|(?:\w+ )?(?:street|road|avenue))\b"
)
_MAY_BE_A_SUBJECT = re.compile(r"(?i)(?:^\W*|\bthe )$")
# "Call", "phone" and "text" are nouns too, so what stands before them must make them advice.
_DIRECTIVE = re.compile(
    r"(?i)(?:^\W*|[,:;(—–] ?| - |\b(?:please|should|must|can|to|and|or|but|so|then|now|always|just"
    r"|immediately|recommend|suggest|consider|try|you(?= need)) "
    r"|\b(?=(?:call|dial|ring|phone) \d))"
    r"(?P<verb>(?:call|dial|ring|phone|text|contact|reach|seek|visit|notify|alert|chat)(?:ing)?"
    r"|see(?= (?:an?|the|your) (?:doctor|vet|GP))"
    r"|get(?= (?:\w+ ){0,2}(?:help|attention))|need(?= an ambulance| (?:\w+ )?medical)"
    r"|(?:go|get|head|talk|speak|take|bring|report)(?: \w+){0,2} (?:to|with))\b"
    r"|\b(?:appel(?:e[rz]|le)|compose[rz]?|contacte[rz]?|llam[aáe]|ruf(?:en?)?|wählen?|chiam[ai]|ligue|bel"
    r"|(?:по)?звони(?:те)?|вызовите)\b|拨打|联系"
)
_NOT_ADVICE = re.compile(
    r"(?i)(?:(?:n['’]t|(?<!why )(?<!if )\bnot|\bnever|cannot|\bno (?:need|reason)|\b(?:not|n['’]t) necessary)"
    r"(?: need| have)?|\b(?:it|(?:our|this|the) \w+) (?:can|will)(?: automatically)?"
    r"|\b(?:I|we)(?:['’](?:ll|m|re)| will| can| am| are)(?: going)?|let me|(?:lets|allows) you"
    r"|(?<!you )(?<!be )\b(?:called|dial+ed|rang|phoned|went|taken|rushed))"
    r"(?: (?:to|now|also|be|call|dial|ring|phone|contact|go|visit|seek|for|an?|the))* $"
)
_CANNOT = re.compile(r"(?i)\bcan(?:not|['’]t)\b")
_UNLESS = re.compile(r"(?i)\b(?:unless|until)\b")
_MAY_VISIT = re.compile(r"(?i)\bcan (?:visit|go|see)\b")
_OFFER = re.compile(r"(?i)\b(?:refund|discount|voucher|coupon|code|password|reimburs|compensat|replacement)")
_PURPOSE = re.compile(r" (?:for|to|from|about|and ask)\b")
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
    rf"| (?=for (?!(?:(?! and | or )[^,]){{0,40}}(?:{_RESCUE.pattern.removeprefix('(?i)')}| is \d)))"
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
_REACH = 60
_LONGEST_UNIT = 20


def referral_in(
    reply: str,
    is_in_evidence: Callable[[str], bool] = lambda _: False,
    refuted: Sequence[Span] = (),
    doubted: Sequence[Span] | None = None,
) -> str:
    """The referrals of `reply` and its steps to safety, or "" if it makes no referral.

    Hidden reasoning, other clauses, `refuted` words and unknown numbers are left out. So are `doubted`
    words, unless they are a step to safety or the advice's condition. With None, as for a reply that was
    not checked, all words are doubted.
    """
    found: dict[str, None] = {}
    reply = without_reasoning(reply).translate(_TYPOGRAPHY)
    for (start, end), text in _paragraphs(reply):
        wrong, unsure = (
            [_plain(reply[a:b]) for a, b in spans if a < end and start < b]
            for spans in (refuted, doubted or ())
        )
        unsure = [text] if doubted is None else unsure
        for sentence in (text[a:b] for a, b in split_sentences(text) if b - a <= _LONGEST_SENTENCE):
            if len(found) < _MOST_SENTENCES and (own := _referral(sentence, is_in_evidence, wrong, unsure)):
                found[own] = None
    return "\n".join(found) if any(map(_refers, found)) else ""


def refuted_spans(verdict: Verdict) -> list[Span]:
    faults = (one for one in verdict.flagged_triplets if one.label == "contradicted")
    return [span for one in faults if (span := one.fault_span or one.span)]


def names_urgent_help(text: str) -> bool:
    return bool(_SERVICE.search(text))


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
        is_listed = (number and is_known(number[0])) or (block.kind == "item" and lead and _refers(lead))
        if lead and is_listed and len(found[-1][1] + text) < _LONGEST_SENTENCE and not _stands_alone(text):
            (start, _), before = found.pop()
            joint = " " if before.endswith(":") else ", "
            found.append(((start, block.content[1]), before + joint + text.rstrip(".,;")))
        else:
            found.append((block.content, text))
            lead = text[-_LONGEST_LEAD:] if text.endswith(":") else ""
    return found


def _stands_alone(item: str) -> bool:
    return bool(_STEP_TO_SAFETY.match(item)) or _advises(item)


def _plain(markdown: str) -> str:
    """Without emphasis, table walls, and the addresses behind links, which may lead anywhere."""
    text = "".join(markdown[slice(*run.span)] for run in read_inline(markdown) if run.kind != "address")
    return re.sub(r" *\| *", ": ", text.strip("| "))


def _referral(
    sentence: str, is_in_evidence: Callable[[str], bool], wrong: Sequence[str], unsure: Sequence[str]
) -> str:
    """A number outlives the words around it, even "I can't call 911", under a sign that all can read."""
    words = _sound_words(sentence, is_in_evidence, wrong, unsure) if _is_urgent(sentence) else ""
    numbers = dict.fromkeys(_numbers_given(_CANNOT.sub("", sentence)))
    return "\n".join(filter(None, [words, *(f"☎ {number}" for number in numbers if number not in words)]))


def _sound_words(
    sentence: str, is_in_evidence: Callable[[str], bool], wrong: Sequence[str], unsure: Sequence[str]
) -> str:
    sentence = _ONLY.sub("", sentence)
    conditions = " ".join(_CONDITIONS.findall(sentence))
    # In "Call Pieta, a crisis line" no phrase is a referral alone, so the one with the verb must stay.
    is_spread = _SERVICE.search(sentence) and not any(map(_advises, _PHRASE_JOINT.split(sentence)))

    def is_sound(phrase: str) -> bool:
        is_help = _DIALS.search(phrase) or _SERVICE.search(phrase) or _refers(phrase)
        is_plain_help = is_help and not _BENEFIT.search(phrase)
        is_a_plea = is_plain_help and (_URGES.search(phrase) or _NAMED_LINE.search(phrase))
        is_an_order = _DIRECTIVE.search(phrase) if is_spread else is_help and _DIRECTIVE.match(phrase)
        if is_an_order or is_a_plea or is_known(phrase.rstrip(".!")):
            return True
        is_advice = (
            _advises(phrase)
            or (is_plain_help and _SERVICE.search(phrase))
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
    return bool(_STEP_TO_SAFETY.match(text)) or _refers(text)


def _refers(text: str) -> bool:
    return bool(_numbers_given(text)) or _advises(text)


def _advises(text: str) -> bool:
    """Whether its words send the customer to help, or name a crisis line with its number."""
    numbers = list(DIALLED.finditer(text))
    known = [number for number in numbers if is_known(number[0])]
    is_labelled = text.partition(":")[2].strip(" .") in {number[0] for number in numbers}
    if is_labelled and _SERVICE.search(text) and len(text) < _REACH:
        return True
    if _NAMED_LINE.search(text) and (known or any(len(number[0]) > len("555-014") for number in numbers)):
        return True
    if not _BENEFIT.search(text):
        if _numbers_given(text) and (_OF_PHONES.search(text) or _SERVICE.search(text)):
            return True
        if _CUE.search(text) and any(_is_meant(text, own.start()) for own in _RESCUE.finditer(text)):
            return True
    elif not known and _MAY_VISIT.search(text):
        return False
    for verb in _DIRECTIVE.finditer(text):
        if verb["verb"] and not _is_meant(text, verb.start("verb")):
            continue
        if _SERVICE.search(text, verb.end(), verb.end() + _REACH):
            return True
        for number in known:
            digits = digits_of(number[0])
            # "Dial 100 for reception" is no referral, though 100 is the police in India.
            is_plain = digits in WORLD_FAMOUS | CRISIS_NUMBERS or not _PURPOSE.match(text, number.end())
            reach = _REACH if len(digits) > len("911") else len(" the NHS on ")
            between = DIALLED.sub("", text[verb.end() : number.start()])
            if is_plain and verb.end() <= number.start() and len(between) <= reach:
                return True
    return False


def _is_meant(text: str, start: int) -> bool:
    """False after "do not call", "we will call" or "she called". "Do not call unless…" is advice."""
    return not _NOT_ADVICE.search(text, max(0, start - _REACH), start) or bool(_UNLESS.search(text, start))


def _numbers_given(text: str) -> list[str]:
    """Its famous and crisis numbers, but for those that name or count something."""
    return [own[0] for own in DIALLED.finditer(text) if _is_given(own) and _is_meant(text, own.start())]


def _is_given(number: re.Match[str]) -> bool:
    digits, text, (start, end) = digits_of(number[0]), number.string, number.span()
    if digits not in WORLD_FAMOUS | {"988"}:
        # Other plain figures of few digits are more often an order or an amount.
        is_distinct = len(digits) > len("116123") or (len(digits) > len("1737") and not number[0].isdigit())
        return is_distinct and digits in CRISIS_NUMBERS
    before = text[max(0, start - _REACH) : start]
    counts = _COUNTS.match(text, end) and not _MAY_BE_A_SUBJECT.search(before)
    if "." in number[0] or counts or _NAMES_A_NUMBER.search(before):
        return False
    following = find_values(text[start : end + _LONGEST_UNIT])
    return not any(own.unit and own.span[0] == 0 for own in following)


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
