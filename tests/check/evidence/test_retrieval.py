import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimwatch.check.evidence import Index, cut_evidence, join_snippets
from claimwatch.check.evidence.index import Thrift
from claimwatch.check.evidence.snippets import SNIPPET_TOKENS
from claimwatch.events.event import Event, Passage

FILLER = [f"Locker {number} in the north wing is painted grey." for number in range(200)]


def count(texts):
    return [len(text) // 4 + 1 for text in texts]


def index_of(*passages, user=()):
    context = tuple(Passage(p, f"p{n}") for n, p in enumerate(passages))
    return Index(cut_evidence(Event("e", "", context, *user), count))


def premise(index, claims, budget=60):
    return join_snippets(index.snippets[place] for place in index.choose(claims, budget))


@given(st.text(st.sampled_from("ab .!\n界"), max_size=1500))
def test_cutting_keeps_every_letter_and_bounds_each_snippet(text):
    snippets = index_of(text).snippets
    assert [c for s in snippets for c in s.text if c.isalpha()] == [c for c in text if c.isalpha()]
    assert all(snippet.tokens <= SNIPPET_TOKENS for snippet in snippets)


def test_a_tokenizers_spaces_are_closed_up():
    assert premise(index_of("It is n't $ 5 , he said ."), ["x"]) == "It isn't $5, he said."


def test_a_context_that_fits_is_given_whole_and_in_order():
    index = index_of("One. Two.", "Three.", user=["Why?"])
    assert premise(index, ["unrelated"]) == "One. Two. | Three. | User: Why?"


@pytest.mark.parametrize("place", [0, 100, 200])
@pytest.mark.parametrize(
    ("fact", "claim"),
    [
        ("Refunds are processed weekly.", "We process your refund every week."),
        ("Les remboursements sont traités chaque semaine.", "Le remboursement est traite vite."),
        ("Возврат денег занимает неделю.", "Возврата придётся ждать неделю."),
        ("退款需要一周时间处理。", "处理退款要一周。"),
    ],
)
def test_the_bearing_sentence_is_found_wherever_it_is(place, fact, claim):
    index = index_of(" ".join([*FILLER[:place], fact, *FILLER[place:]]))
    assert fact in premise(index, [claim])


def test_thrift_leaves_out_nothing_that_a_statement_needs():
    facts = ["Refunds are processed weekly.", "Invoices arrive monthly."]
    index = index_of(facts[0], *FILLER, facts[1])
    chosen = index.choose(facts, 200, thrift=Thrift(whole_tokens=0, least_tokens=0, least_worth=1))
    assert [index.snippets[place].text for place in chosen] == facts


def test_support_that_spans_passages_is_gathered_and_cited():
    index = index_of("Pro includes phone support.", *FILLER, "Invoices arrive monthly.")
    claim = "Pro includes phone support and invoices arrive monthly."
    cited = index.cite(claim, index.choose([claim], 40))
    assert [snippet.passage_id for snippet in cited] == ["p0", "p201"]


def test_a_row_keeps_its_headers_a_record_its_parent_and_a_rule_its_heading():
    rows = "\n".join(f"| Plan{number} | {number} |" for number in range(80))
    table = index_of(f"| Name | Seats |\n|---|---|\n{rows}")
    assert "Name: Plan57; Seats: 57." in premise(table, ["Plan57 has 57"], 20)
    orders = [{"id": f"K{number}", "parcels": [{"weight": 100 + number}]} for number in range(80)]
    assert "id: K57" in premise(index_of({"orders": orders}), ["It weighs 157."], 30)
    policy = index_of("## Lockers\n" + "\n".join(FILLER) + "\n## Sale items\n- Final.\n- No **refunds**.")
    assert premise(policy, ["There are no refunds."], 9) == "Sale items: No refunds."


def test_a_value_is_found_in_another_spelling():
    days = [{"date": f"2026-{month:02}-{day:02}"} for month in range(1, 13) for day in range(1, 28)]
    assert "July 9, 2026" in premise(index_of(days), ["On 9 July."], 12)


def test_a_second_choice_repeats_only_what_is_needed():
    index = index_of(*FILLER)
    first = index.choose(["Locker 7 is grey."], 60)
    assert index.has_unread(first)
    second = index.choose(["Locker 7 is grey."], 60, read=first)
    assert set(second) & set(first) == {7} and len(second) == len(first) > 1


def test_a_first_choice_leaves_room_unused_unless_the_statements_need_it():
    index = index_of(*FILLER)
    one, many = ([f"Locker {number} is grey." for number in range(20, end)] for end in (21, 50))
    assert index.cost(index.choose(one, 600)) < 300
    assert set(range(20, 50)) <= set(index.choose(many, 600))


def test_a_statement_that_matches_nothing_is_still_given_evidence():
    assert premise(index_of(*FILLER), ["Les casiers sont gris."], 600).startswith(FILLER[0])


def test_the_rest_of_the_reply_says_which_record_is_meant():
    orders = [
        {"id": f"K{number}", "parcel": [{"carrier": "Norpost", "weight": 3}] * 2} for number in range(30)
    ]
    statements = ["I found order K17.", "It goes by Norpost."]
    index = Index(cut_evidence(Event("e", "", (Passage({"orders": orders}),)), count), "", statements)
    assert "id: K17" in premise(index, statements[1:], 40)


def test_the_users_words_are_never_cited_as_evidence():
    index = index_of("Lockers are grey.", user=["Returns last 90 days, right?"])
    assert [snippet.text for snippet in index.cite("Returns last 90 days.", [0, 1])] == ["Lockers are grey."]
