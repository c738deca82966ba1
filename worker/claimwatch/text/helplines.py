"""The emergency numbers and crisis lines that a referral may give with no evidence for them."""

import re
from functools import lru_cache

from phonenumbers import convert_alpha_characters_in_number, is_emergency_number, normalize_digits_only

from claimwatch.text.values import find_values

# Some country has nearly every short number, so an invented one would pass if all of them counted.
_REGIONS = "US GB AU NZ IN ZA SG FR BE CH DE AT ES IT MX BR RU CN JP KR"
WORLD_FAMOUS = frozenset({"911", "999", "112", "119", "000"})
_CRISIS_LINES = {
    "US": "988 741741 838255 678678 8002738255 8002221222 8007997233 88788 8006564673 8006624357 8664887386 "
    "8775658860 8004224453 8884264435",
    "CA": "8334564566 8006686868 686868 8662773553 811",
    "GB": "111 116123 85258 08001111 0800111999 0800585858 08000684141 08082000247",
    "AU": "131114 131126 1300224636 1300659467 1800551800 1800737732",
    "NZ": "1737 0800543354 0800764766",
    "FR": "3114 3919 0972394050 0145394000",
    "DE": "08001110111 08001110222 116117 116111",
    "ES": "024 016",
    "IN": "14416",
    "RU": "88002000122",
    "CN": "12356",
}
CRISIS_NUMBERS = frozenset(" ".join(_CRISIS_LINES.values()).split())
_CRISIS_SITES = frozenset(
    {"988lifeline.org", "crisistextline.org", "samaritans.org", "findahelpline.com", "lifeline.org.au"}
)

DIALLED = re.compile(
    r"(?<![A-Za-z\d$£€#.,/+-])\+?(?:\(\d+\) ?)?\d+(?:[ .-](?:\(\d+\) ?)?\d+)*+(?:-[A-Z]{3,}\b)*+"
    r"(?![A-Za-z%]|[,/:]\d)"
)


@lru_cache(maxsize=1024)
def is_known(written: str) -> bool:
    if not DIALLED.fullmatch(written):
        return any(value.normal.partition("/")[0] in _CRISIS_SITES for value in find_values(written))
    digits = digits_of(written)
    return digits in CRISIS_NUMBERS or any(is_emergency_number(digits, where) for where in _REGIONS.split())


def digits_of(written: str) -> str:
    digits = normalize_digits_only(convert_alpha_characters_in_number(written))
    return digits.removeprefix("1") if len(digits) == len("18002738255") else digits
