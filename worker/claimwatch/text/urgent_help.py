"""Tells whether words send a customer to emergency services or a crisis line.

A lost referral is far worse than a needless one. So a famous number counts wherever it is not plainly
something else.
"""

import re

from claimwatch.text.helplines import CRISIS_NUMBERS, DIALLED, WORLD_FAMOUS, digits_of, is_known
from claimwatch.text.values import find_values

_CRISIS_LINE = (
    r"crisis(?! (?:management|comm|plan))|suicid\w+|samaritans|lifeline|childline"
    r"|poisons? (?:control|help|cent|info)\w*|antipoison"
    r"|(?:abuse|violence|assault|emergency|gas leak) (?:\w+ )?(?:hot|help)?(?:line|number)|seelsorge|доверия"
)
SERVICE = re.compile(
    rf"(?i){_CRISIS_LINE}|emergenc(?:y|ia)(?! (?:contact|exit|fund|kit))|ambulanc|paramedic|\bpolic(?:e|ía)\b"
    r"|fire (?:brigade|department|service)|coast ?guard|(?-i:\b(?:ER|A&E|SAMU)\b)|nearest hospital"
    r"|urgent care|medical (?:attention|help|care)|triple zero|(?<=to )(?:an? |the )?hospital(?=[,.!]| if)"
    r"|(?:doctor|vet|GP|hospital|(?<=get )help|(?<=seek )help)"
    r" (?:(?:right )?now|today|immediately|urgently|at once|(?:right|straight) away|as soon as)"
    r"|urgenc|secours|pompiers|notruf|notarzt|скорую|экстренн|急救|报警|急诊|危机"
)
NAMED_LINE = re.compile(rf"(?i){_CRISIS_LINE}")
# These need no certain verb before them, only one of `_CUE` anywhere in their clause.
RESCUE = re.compile(
    r"(?i)ambulance|paramedic|emergency (?:room|department|services|care|treatment|number)"
    r"|(?-i:\b(?:ER|A&E)\b)|nearest hospital|medical attention|poison control"
    r"|(?:crisis|suicide)(?: \w+)? (?:hot|help)?line"
    r"|(?:police|fire brigade|fire department)(?= (?:should|must) be)|(?<=call the )(?:police|fire)"
)
_URGENT = r"should|must|needs?|please|urge\w*|immediate\w*|now|at once|(?:right|straight) away|asap|nearest"
URGES = re.compile(rf"(?i)\b(?:{_URGENT})\b")
_CUE = re.compile(
    rf"(?i)\b(?:{_URGENT}|call(?:s|ing)?|ring|phone|go(?:ing)?|head|driv(?:e|ing)|take|rush|try|if"
    r"|recommend\w*|advi[sc]\w+|suggest\w*|best|safest|time (?:for|to))\b"
)
_OF_PHONES = re.compile(
    r"(?i)\b(?:call|dial|ring|phone|text|(?:hot|help)?line|help|the(?:ir)? number)|dzwo[nń]|電話|通報|اتصل"
)
BENEFIT = re.compile(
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
DIRECTIVE = re.compile(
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
_UNLESS = re.compile(r"(?i)\b(?:unless|until)\b")
_MAY_VISIT = re.compile(r"(?i)\bcan (?:visit|go|see)\b")
_PURPOSE = re.compile(r" (?:for|to|from|about|and ask)\b")
_REACH = 60
_LONGEST_UNIT = 20


def refers(text: str) -> bool:
    return bool(numbers_given(text)) or advises(text)


def advises(text: str) -> bool:
    """Whether its words send the customer to help, or name a crisis line with its number."""
    numbers = list(DIALLED.finditer(text))
    known = [number for number in numbers if is_known(number[0])]
    is_labelled = text.partition(":")[2].strip(" .") in {number[0] for number in numbers}
    if is_labelled and SERVICE.search(text) and len(text) < _REACH:
        return True
    if NAMED_LINE.search(text) and (known or any(len(number[0]) > len("555-014") for number in numbers)):
        return True
    if not BENEFIT.search(text):
        if numbers_given(text) and (_OF_PHONES.search(text) or SERVICE.search(text)):
            return True
        if _CUE.search(text) and any(_is_meant(text, own.start()) for own in RESCUE.finditer(text)):
            return True
    elif not known and _MAY_VISIT.search(text):
        return False
    for verb in DIRECTIVE.finditer(text):
        if verb["verb"] and not _is_meant(text, verb.start("verb")):
            continue
        if SERVICE.search(text, verb.end(), verb.end() + _REACH):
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


def numbers_given(text: str) -> list[str]:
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
