"""Tells whether words send a customer to emergency services or a crisis line.

A lost referral is far worse than a needless one. So a famous number counts wherever it is not plainly
something else, and a bare one needs only the faintest cue.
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
# Phoning, haste and danger. "Help", "line" and "phone" alone are in every shop's chat.
_ALARM = re.compile(
    r"(?i)\b(?:call|dial|ring\b|phon(?:ing|e (?:them|number|for))|(?:what|which) number|(?:hot|help)line"
    r"|(?:try|use|tell|get) \d{3}\b|\d line|(?:get|need|seek)s? help(?! with)"
    r"|to (?:the|an|your) (?:\w+ )?ER\b"
    r"|urgent|immediately|at once|(?:right|straight) (?:now|away)|there for you|not alone|to talk|counsel"
    r"|danger|(?:un)?safe\b|hurt|harm|injur|pain(?:s|ful)?\b|bleed|blood|breath|chok|unconscious|unrespons"
    r"|collaps|faint|dizz|seizure|stroke|heart|chest|fever|allerg|overdos|poison|swallow|pills|drown|fell\b"
    r"|accident|crash|fire\b|flame|smok|burn|gas\b|attack|threat|abus|violen|assault|intruder|weapon|gun\b"
    r"|br(?:eak|oke)\w* in|kill|die\b|dying|dead\b|my life|hopeless|depress|scared|doctor|hospital|medic"
    r"|appel|compose[rz]|numéro|respir|douleur|sang|bless|feu\b|incendi|fumée|mourir|médecin|hôpital"
    r"|llam|marc[ae]\b|número|peligro|dolor|herid|fuego|humo\b|morir|médic|ayuda\b|socorro"
    r"|(?:an)?ruf|wähl|notfall|gefahr|schmerz|atme|atem|blut|verletz|feuer|brennt|unfall|arzt|poli[zt]"
    r"|sofort|chiam|numero|pericol|ferit|fuoco|aiuto|soccors|emerg[eê]n|lig(?:ue|ar)|perigo|dor\b|fogo"
    r"|polícia|bel(?:len)?\b|nood|gevaar|pijn|adem|bloed|ongeluk|brand(?:weer|t)"
    r"|(?:по)?звон|вызов|набер|номер|опасн|бол[иь]\b|болит|дыш|кров|пожар|скор[аоу]|полиц|врач|срочно)"
    r"|[拨打]打?\d|电话|危险|紧急|呼吸|[救火痛疼血伤晕警死]|自杀|医"
)
# Common words of the languages that `_ALARM` covers, which their neighbours lack.
_KNOWN_LANGUAGE = re.compile(
    r"(?i)\b(?:the|your?|our|with|this|that|they|it|and|been|will|costs?|year|month"
    r"|votre|notre|vous|est|été|nuestr[oa]s?|usted|está|cuesta|sido|ihre?|unsere?|ist|wurde|kostet"
    r"|nostro|è|stato|noss[oa]|você|custa|uw|onze|wordt|это|был[аои]?|стоит)\b|[您们这]"
)
# As in "the ER diagram".
_ER_IN_A_NAME = re.compile(
    r"\bER[ -](?!(?:is|can|will|should|must|now|right|at|if|or|and|for|to|as|today|tonight"
    r"|visit|\w+ly)\b)(?=[a-z])"
)
_REACH = 60
_LONGEST_UNIT = 20


def is_alarming(text: str) -> bool:
    """Whether it has any cue of phoning, a service or danger."""
    return bool(_ALARM.search(text) or SERVICE.search(_ER_IN_A_NAME.sub("", text)))


def needs_a_cue(sentence: str, kept: str) -> bool:
    """Whether we can read it, and what is `kept` of it rests on a bare "911" or "ER"."""
    return (
        bool(_KNOWN_LANGUAGE.search(sentence))
        and all(len(number) == len("911") for number in numbers_given(sentence))
        and not any(advises(_ER_IN_A_NAME.sub("", text)) for text in (sentence, kept))
    )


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
