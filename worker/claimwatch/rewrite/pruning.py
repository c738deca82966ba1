"""Chooses the words that can leave a sentence with a fault, and leave it grammatical."""

from collections.abc import Iterator

from claimwatch.extract.parser import Word

Dropped = frozenset[Word]

_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
_AUXILIARIES = ("aux", "auxpass", "neg")
_COMPLEMENTS = ("dobj", "attr", "acomp", "oprd", "xcomp", "ccomp", "prep", "agent", "npadvmod", "advmod")
_ASIDE_MARKS = frozenset(",(;:—–-")
_LIMITS = frozenset(
    [
        "if",
        "unless",
        "when",
        "once",
        "until",
        "provided",
        "providing",
        "except",
        "within",
        "before",
        "after",
        "over",
        "under",
        "up",
        "only",
        "as",
    ]
)
_ESSENTIAL_ADVERBS = frozenset(
    ["not", "n't", "never", "no", "only", "how", "when", "where", "about", "around", "nearly", "almost"]
)
_BOUND_PREPOSITIONS = frozenset(["of", "to", "than", "between", "per", "about", "into"])


def prunings(words: list[Word], faulty: list[Word], is_contradicted: bool) -> Iterator[Dropped]:
    """Ever larger phrases that hold all of `faulty`, short of the whole sentence.

    A contradicted limit stays with its clause: without it, the clause would promise too much.
    """
    wanted = {word for word in faulty if not word.is_punctuation and word.role != "cc"}
    node = min(wanted, key=lambda word: (_depth(word), word.index), default=None)
    seen: set[Dropped] = set()
    while node:
        for phrase in _phrases(node, words, is_contradicted):
            dropped = frozenset(phrase)
            rest = [word for word in words if word not in dropped and not word.is_punctuation]
            if wanted <= dropped and dropped not in seen and len(rest) > 1 and _is_unbroken(dropped, words):
                seen.add(dropped)
                yield dropped
        node = node.head


def members(first: Word) -> list[Word]:
    """The heads of a list's members, or just `first`."""
    found = [first]
    for member in found:
        found += [word for word in member.children if _continues_list(word) and not _is_clause(word)]
    return sorted(found, key=lambda word: word.index)


def member_words(member: Word) -> list[Word]:
    """One member of a list. A first verb leaves its subject, and shared auxiliaries, to the others."""
    later = [word.index for word in member.children if word.role == "cc" or _continues_list(word)]
    end = min((index for index in later if index > member.index), default=None)
    own = [word for word in member.subtree() if end is None or word.index < end]
    own = [word for word in own if not any(word in other.subtree() for other in member.having("conj"))]
    if member.is_verb and member.role != "conj":
        following = members(member)[1:2]
        shares = following and following[0].tag == member.tag and not following[0].having(*_AUXILIARIES)
        start = min(word.index for word in [member, *([] if shares else member.having(*_AUXILIARIES))])
        own = [word for word in own if word.index >= start]
    return _trimmed([word for word in own if word.role != "preconj"])


def _continues_list(word: Word) -> bool:
    is_listed = word.role == "appos" and word.head and (word.having("conj") or word.head.having("conj"))
    return word.role == "conj" or bool(is_listed)


def _phrases(node: Word, words: list[Word], is_contradicted: bool) -> Iterator[list[Word]]:
    if (_continues_list(node) and not _is_clause(node)) or len(members(node)) > 1:
        if _may_leave_list(node):
            yield member_words(node)
    if _is_clause(node):
        yield _clause_words(node)
    elif node.head and _is_optional(node, node.head, words, is_contradicted):
        yield _trimmed(node.subtree())


def _may_leave_list(member: Word) -> bool:
    first = member
    while first.head and _continues_list(first):
        first = first.head
    is_range = first.head is not None and first.head.lower in ("between", "both")
    is_pair_of_subjects = first.role in _SUBJECTS and len(members(first)) == 2
    loses_its_object = member is not first and first.is_verb and not first.having(*_COMPLEMENTS, "prt")
    is_fragment = first.head is None and not first.is_verb and bool(first.having(*_SUBJECTS))
    is_negated = member is first and first.is_verb and bool(first.having("neg"))
    return not (is_range or is_pair_of_subjects or loses_its_object or is_fragment or is_negated)


def _is_clause(word: Word) -> bool:
    """Whether `word` heads a clause that could be a sentence."""
    if word.head is None:
        return True
    if not (word.is_verb and word.having(*_SUBJECTS) and _is_clause(word.head)):
        return False
    if word.role == "advcl":
        return word.subtree()[0].lower == "so"
    return word.role in ("conj", "parataxis") or (word.role == "ccomp" and word.index < word.head.index)


def _clause_words(verb: Word) -> list[Word]:
    others = [child for child in verb.children if _is_clause(child)]
    if not others and verb.head is None:
        return verb.subtree()
    shared = [child for child in verb.having("advcl") if child.index < verb.index]
    is_joined = any(word.lower == "and" for word in verb.having("cc"))
    kept = {word for head in [*others, *(shared if is_joined else [])] for word in head.subtree()}
    return _trimmed([word for word in verb.subtree() if word not in kept])


def _is_optional(word: Word, head: Word, words: list[Word], is_contradicted: bool) -> bool:
    phrase = _trimmed(word.subtree())
    if not phrase:
        return False
    first = phrase[0]
    is_set_off = first.index > 0 and words[first.index - 1].text in _ASIDE_MARKS - {"-"}
    if is_contradicted and (first.lower in _LIMITS or (not is_set_off and not head.is_verb)):
        return False
    match word.role:
        case "intj" | "parataxis" | "appos" | "advcl":
            return True
        case "relcl" | "acl":
            return is_set_off or (head.tag.startswith("NN") and head.role not in _SUBJECTS)
        case "amod":
            return word.tag not in ("JJR", "JJS") and words[word.index - 1].lower not in ("most", "more")
        case "advmod" | "npadvmod" | "prep" | "agent":
            if first.lower in _ESSENTIAL_ADVERBS:
                return False
            if is_set_off or word.index < head.index:
                return True
            if head.is_verb:
                earlier = [
                    other for other in head.having(*_COMPLEMENTS) if head.index < other.index < word.index
                ]
                return any(other.tag not in ("PRP", "DT") for other in earlier) and not head.having("neg")
            return word.role == "prep" and word.lower not in _BOUND_PREPOSITIONS and head.tag != "IN"
    return is_set_off and word.role in ("dep", "xcomp")


def _is_unbroken(dropped: Dropped, words: list[Word]) -> bool:
    """Whether it is one stretch that splits no word ("well-known", "it's") and no pair of brackets."""
    first, last = (extreme(word.index for word in dropped) for extreme in (min, max))
    text = "".join(word.text for word in dropped)
    joints = [(words[at], words[at + 1]) for at in (first - 1, last) if 0 <= at < len(words) - 1]
    is_split = any(
        left.end == right.start and all(w.text in "-/" or not w.is_punctuation for w in (left, right))
        for left, right in joints
    )
    is_balanced = text.count("(") == text.count(")") and not sum(map(text.count, '"“”')) % 2
    return last - first + 1 == len(dropped) and is_balanced and not is_split


def _trimmed(phrase: list[Word]) -> list[Word]:
    text = "".join(word.text for word in phrase)
    kept = "()" if text.count("(") == text.count(")") else ""
    inner = [
        n for n, w in enumerate(phrase) if w.text in kept + '"“”' or not (w.is_punctuation or w.role == "cc")
    ]
    return phrase[inner[0] : inner[-1] + 1] if inner else []


def _depth(word: Word) -> int:
    depth = 0
    while word.head:
        word, depth = word.head, depth + 1
    return depth
