"""What a reply can lose, and still answer the question and read as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from claimwatch.check.rewrite.additions import is_balanced
from claimwatch.check.rewrite.harms import ANSWER, ASKS_OPENLY, COURTESY, SIGN_OFF, SUCCESS, is_decision
from claimwatch.check.rewrite.parts import ReplyPart, sentences
from claimwatch.check.rewrite.quantity import TIMES, quantities
from claimwatch.check.rewrite.sources import any_word, holds_data, split_clauses, topics, users_words
from claimwatch.core.verdict import Edit
from claimwatch.events.event import Event
from claimwatch.text.markdown import Block
from claimwatch.text.values import find_values

WARNING = any_word(
    r"""(?<!you_)(?<!we_)(?<!I_)(?:do_not|don't)(?!_(?:worry|hesitate|forget)) never avoid must_not should_not
    shouldn't careful caution warn\w* beware risk\w* permanent\w* irreversibl\w+ undone away_from
    out_of_reach supervis\w+ unattended consult not_(?:be_)?(?:suitable|recommended|used)
    (?:make|be)_sure ensure ^always unplug (?:switch|turn)_(?:\w+_)?off back_up eras\w+ wipes? will_lose
    before_\w+ing"""
)
LIMIT = any_word(
    r"but however though although only unless except not no \w+n't cannot must need\w* requir\w+"
)
_IF = any_word("if provided long_as who")
_DEED = any_word(
    r"""(?:I|we)(?:'ve|'ll|_will|_have|_just|_also|_\w+ed|_sent|_put|_made|_set) (?:is|are)_now
    (?<!who_)(?:has|have)_(?:\w+_)?been your_\w+_(?:is|are)_\w+ed (?:was|were)_\w+ed
    on_(?:its|their|the)_way"""
)
_YES = any_word("yes yep sure of_course absolutely", before=r"^.{0,60}?\b")
_ASKS_FOR_A_DEED = any_word(
    """please (?:can|could|would|will)_you I_(?:want|need)_(?:to|an?|my) I'd_like
    ^(?:refund|cancel|change|book|send|update|add|remove|delete|reset|stop|move|give)"""
)
LEANS_BACK = any_word(
    """it its they them their this that these those he she such both either then however but so just simply
    otherwise instead alternatively or""",
    before=r"^\W*(?:[\w'’]+,? ){0,2}",
)
_AUXILIARIES = "can could do does is are am will"
_ASKS_YES_OR_NO = any_word(_AUXILIARIES, before="^")
_ASKS_AGAIN = any_word(f"how what when where which who why {_AUXILIARIES}", before=r"\band ")
ADDS = any_word("also too as_well")
_FORESEES = any_word(r"will \w+'ll should expect")
_MEANS_THE_LAST = any_word("that this these those both", before="^")
_REFERS_BACK = any_word("it that this them those one which")
_COUNTS = any_word("both all two three four five six seven total")
IDLE = topics(
    "get go make take need want like know let help please thanks use one time now over out up all no not"
)
_TOPICS_OF_A_FACT = 4
_MONEY = frozenset({"money", "share"})
_ASKS_FOR = {
    any_word("how_much costs? prices? fees? owe"): _MONEY,
    any_word("how_(?:long|soon|fast|quickly|often) when what_time hours deadline"): TIMES,
}


@dataclass(frozen=True)
class Remainder:
    """The parts that a repair keeps. `known` holds the topics of the evidence."""

    event: Event
    kept: Sequence[ReplyPart]
    known: set[str]

    def can_lose(self, part: ReplyPart) -> bool:
        earlier, later = self._around(part)
        answers = [other.text for other in earlier if self._answers(other)]
        if part.is_partly_true or ANSWER.match(part.text) or not self._can_spare(part, part.text, ""):
            return False
        if not answers and not self._can_open(part, later):
            return False
        # The truth on its point stays unsaid, so the rest must be an answer.
        asked = topics(self.event.question or "")
        is_answered = not asked or any(ANSWER.match(text) or topics(text) & asked for text in answers)
        if part.is_contradicted and not is_answered:
            return False
        return not _leans_back(later) and _stands_apart(part, earlier[-1] if earlier else None, later)

    def can_cut(self, part: ReplyPart, cut: Edit) -> bool:
        rest = part.after(cut)
        informs = part.is_partly_true or self._informs(rest)
        later = self._around(part)[1]
        is_referred_to = later and _MEANS_THE_LAST.match(later[0].text) and not SIGN_OFF.search(later[0].text)
        return informs and not is_referred_to and self._can_spare(part, cut.before, rest)

    def is_the_answer(self, part: ReplyPart) -> bool:
        """Whether it says yes or no, or why, so that all else in the reply may rest on it."""
        earlier, _ = self._around(part)
        is_decided = any(is_decision(other.text) for other in earlier)
        if any(other.asserts and not ANSWER.match(other.text) for other in earlier):
            is_closed = is_decided or any(map(_ASKS_YES_OR_NO.match, self._asking))
            return bool(ANSWER.match(part.text) or (is_closed and topics(part.text) & self._asked))
        may_be_closed = any(own.endswith("?") and not ASKS_OPENLY.search(own) for own in self._asking)
        return bool(ANSWER.match(part.text) or is_decided or may_be_closed)

    def may_rest_on(self, part: ReplyPart) -> bool:
        """Whether it speaks of the customer's matter, and other statements are kept."""
        matter = topics(self.event.question or part.text) - IDLE
        return bool(topics(part.text) & matter) and any(other.asserts for other in self.kept)

    def can_end_with(self, quote: str, lost: Sequence[ReplyPart], is_answer: bool) -> bool:
        """Whether `quote` can stand for all that is `lost`, and the reply still answer."""
        words = " ".join(other.text for other in lost)
        left = " ".join((*(other.text for other in self.kept), quote))
        if WARNING.search(words) or self._is_left_open(words, left) or _is_repeated(quote, self.kept):
            return False
        if any(_DEED.search(other.text) and (other.faults or self._is_on_record(other)) for other in lost):
            return False
        sound = "\n".join(other.text for other in lost if other.asserts and not other.faults)
        matter = topics(self.event.question or "") - IDLE
        is_single = len(self._asking) <= 1 and not _ASKS_AGAIN.search(" ".join(self._asking))
        if is_single and is_answer and not any(map(ASKS_OPENLY.search, self._asking)):
            return not self._asked or bool(topics(quote) & matter)
        # Where the quote is not the whole answer, what else was true and to the point must not go.
        undoubted = "\n".join((sound, *(other.undoubted for other in lost if other.faults)))
        if _loses_a_limit(undoubted, quote):
            return False
        if is_single and len(topics(quote) & self._asked) > max(len(topics(sound) & self._asked), 1):
            return True
        is_much = sum(other.asserts and not other.faults for other in lost) > 1
        return not (is_much or topics(sound) & self._asked - topics(left) or _loses_a_value(undoubted, left))

    def can_replace(self, part: ReplyPart, quote: str) -> bool:
        """Whether `quote` can stand in its place, with nothing lost, said twice or left hanging."""
        earlier, later = self._around(part)
        rest = " ".join(other.text for other in earlier + later)
        doubted = topics(" ".join(part.text[a:b] for a, b in part.doubted)) - IDLE - topics(quote)
        is_lost = (
            WARNING.search(part.text)
            or _DEED.search(part.text)
            or self._is_left_open(part.text, f"{quote} {rest}")
            or _loses_a_value(part.undoubted, f"{quote} {rest}")
            or _loses_a_limit(part.undoubted, quote)
        )
        is_hanging = _leans_back(later) or any(doubted & topics(other.text) for other in later)
        is_sentence = (
            part.block.kind in ("paragraph", "item")
            and not _is_a_step(part.block)
            and part.text[-1] in ".!"
            and is_balanced(part.text)
        )
        return is_sentence and not (is_lost or is_hanging or _is_repeated(quote, self.kept))

    def _is_left_open(self, words: str, rest: str) -> bool:
        """Whether only `words` hold the kind of value that was asked for."""
        wanted = (kind for asks, kind in _ASKS_FOR.items() if asks.search(self.event.question or ""))
        return any(_has(words, kind) and not _has(rest, kind) for kind in wanted)

    def _answers(self, part: ReplyPart) -> bool:
        """Whether it informs, or admits that the bot cannot say."""
        if part.asserts:
            return self._informs(part.text)
        return bool(LIMIT.search(part.text) and topics(part.text) & self._asked and part.text[-1] == ".")

    def _can_open(self, part: ReplyPart, later: Sequence[ReplyPart]) -> bool:
        """Whether what follows can come first. After "Can I…?", the first statement is the answer."""
        is_open = all(map(ASKS_OPENLY.match, self._asking)) and self._asked
        is_answered = any(self._answers(other) and topics(other.text) & self._asked for other in later)
        return bool(is_open and is_answered and not ADDS.search(later[0].text))

    @cached_property
    def _asking(self) -> list[str]:
        """The customer's questions and requests, without the background that they gave."""
        said = sentences(self.event.question or "")
        return [own for own in said if own.endswith("?") or _ASKS_FOR_A_DEED.search(own)] or said

    @cached_property
    def _is_in_the_dark(self) -> bool:
        """Whether the customer asks nothing, or tells of something that the evidence is silent on.

        Then we cannot know what they await or must avoid, and any words may be the ones that matter.
        """
        pieces = [piece for own in sentences(self.event.question or "") for piece in own.split(", ")]
        told = [topics(own) - IDLE for own in pieces if not (own.endswith("?") or ASKS_OPENLY.match(own))]
        return 0 < len(pieces) == len(told) or any(len(own) > 1 and not own & self.known for own in told)

    @cached_property
    def _asked(self) -> set[str]:
        return topics(" ".join(self._asking)) - IDLE

    def _around(self, part: ReplyPart) -> tuple[list[ReplyPart], list[ReplyPart]]:
        earlier = [other for other in self.kept if other.span[0] < part.span[0]]
        return earlier, [other for other in self.kept if other.span[0] > part.span[0]]

    def _is_on_record(self, part: ReplyPart) -> bool:
        """Dropping "it was accepted" would hide from the customer that it was rejected."""
        context = self.event.context
        cited = (context[item.passage] for fault in part.faults for item in fault.evidence)
        return any(map(holds_data, cited)) or any(passage.origin == "tool" for passage in context)

    def _informs(self, text: str) -> bool:
        own = topics(text)
        # A paraphrase shares few words with the evidence, but says more than a courtesy does.
        is_paraphrase = (
            own & self.known and len(own - IDLE) >= _TOPICS_OF_A_FACT and not COURTESY.search(text)
        )
        return len(own & self.known) > 1 or bool(is_paraphrase or find_values(text) or ANSWER.match(text))

    def _can_spare(self, part: ReplyPart, words: str, rest: str) -> bool:
        """Whether `words` hold no warning, awaited deed or answer, and nothing that is mentioned later."""
        earlier, later = (" ".join(other.text for other in side) for side in self._around(part))
        left = f"{earlier} {rest} {later}"
        own, asked = topics(words) - IDLE, topics(self.event.question or "")
        if WARNING.search(words) or (own & self._asked) - topics(left) or self._is_left_open(words, left):
            return False
        # An invented address or id is of no use to anyone, whatever the customer has told.
        told = (own & topics(users_words(self.event))) - topics(left)
        if (told or self._is_in_the_dark) and not any(value.is_identifier for value in find_values(words)):
            return False
        # A requirement in the evidence's own words is more likely doubted wrongly than invented.
        is_required = LIMIT.search(part.text) or _IF.search(words)
        if is_required and len(own & self.known) >= 2 * len(own - self.known):
            return False
        # A contradicted limit is a real limit left unsaid, and a contradicted reason takes its "Yes" along.
        is_reason = own & asked and _YES.match(earlier)
        if part.is_contradicted and (LIMIT.search(words) or is_reason or self._is_on_record(part)):
            return False
        if _DEED.search(words) and self._is_awaited(part, own):
            return False
        invented = own - self.known - asked - topics(f"{earlier} {rest}")
        return not invented & topics(later)

    def _is_awaited(self, part: ReplyPart, deed: set[str]) -> bool:
        """Silence about a deed reads as "done" if it was wished for or announced, or has results foretold."""
        earlier, later = self._around(part)
        if SUCCESS.search(" ".join((*self.event.texts[:-1], *(other.text for other in earlier + later)))):
            return True
        if later and _FORESEES.search(later[0].text):
            return True
        if any(map(_ASKS_FOR_A_DEED.search, self._asking[-1:])):
            return True
        # A customer who only asks about something awaits nothing, where one who complains of it may.
        wishes = [*self.event.earlier_user_turns, *(own for own in self._asking if not own.endswith("?"))]
        return bool(deed & topics(" ".join(wishes)))


def removals(reply: str, parts: Sequence[ReplyPart], dropped: Sequence[ReplyPart]) -> list[Edit]:
    """Each part goes with the space or line break before it, or after it if it opens a line that goes on."""
    edits = []
    for place, part in enumerate(parts):
        if part in dropped:
            mates = [other for other in parts if other.block is part.block and other not in dropped]
            if mates and mates[0].span[0] > part.span[0]:
                span = (part.span[0], parts[place + 1].span[0])
            else:
                previous = parts[place - 1]
                start = previous.span[1] if previous.block is part.block else previous.block.span[1]
                span = (start, part.span[1])
            edits.append(Edit(kind="remove", span=span, before=reply[slice(*span)], after=""))
    return edits


def _is_repeated(quote: str, kept: Sequence[ReplyPart]) -> bool:
    own = topics(quote)
    return any(2 * len(own & topics(other.text)) > len(own) for other in kept)


def _loses_a_limit(words: str, quote: str) -> bool:
    """Whether a clause of `words` sets a limit on something that `quote` hardly mentions."""
    limits = (
        topics(own) - IDLE for line in words.split("\n") for own in split_clauses(line) if LIMIT.search(own)
    )
    return any(2 * len(own & topics(quote)) < len(own) for own in limits)


def _loses_a_value(words: str, rest: str) -> bool:
    return bool({own.normal for own in quantities(words)} - {own.normal for own in quantities(rest)})


def _leans_back(later: Sequence[ReplyPart]) -> bool:
    """Whether the first of them needs the sentence before it."""
    if not later or later[0].block.kind == "item" or SIGN_OFF.search(following := later[0].text):
        return False
    return bool((following.endswith("?") and _REFERS_BACK.search(following)) or LEANS_BACK.match(following))


def _stands_apart(part: ReplyPart, previous: ReplyPart | None, later: Sequence[ReplyPart]) -> bool:
    """Whether the reply's shape survives: no gap in steps, empty lead-in, wrong count or half a mark."""
    block, following = part.block, later[0].block if later else None
    if not is_balanced(part.text):
        return False
    if not previous:
        return block.kind == "paragraph" and part.text[-1] in ".!" and block is following
    if block.kind == "paragraph" or block is previous.block or block is following:
        opens_an_item = block.kind == "item" and block is not previous.block
        return part.text.rstrip('*_"”)]')[-1:] in ".!?" and previous.text != part.lead and not opens_an_item
    has_children = following and following.level > block.level
    has_sibling = any(b and b.kind == "item" and b.level == block.level for b in (previous.block, following))
    is_counted = _COUNTS.search(part.lead) or any("total" in other.text.lower() for other in later)
    is_bound = has_children or _is_a_step(block) or is_counted or part.is_contradicted
    return block.kind == "item" and has_sibling and not is_bound


def _is_a_step(block: Block) -> bool:
    return block.kind == "item" and block.marker[1] - block.marker[0] > 1


def _has(text: str, measures: frozenset[str]) -> bool:
    return any(quantity.measure in measures for quantity in quantities(text))
