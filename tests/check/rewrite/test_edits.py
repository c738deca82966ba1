import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt


@pytest.mark.parametrize(
    ("context", "marked", "expected"),
    [
        (
            "Returns last 30 days. Orders ship in 2 days.",
            "🎉 Returns  last **⟦90⟧** days.\r\n",
            "🎉 Returns  last **30** days.\r\n",
        ),
        ("Orders ship in 48 hours.", "Orders ship in ⟦five days⟧.", "Orders ship in 48 hours."),
        (
            "Returns last 30 days. They need a receipt.",
            "Returns last ⟦90 days⟧. They need a receipt.",
            "Returns last 30 days. They need a receipt.",
        ),
        ("Orders ship in 1 day.", "Orders ship in ⟦5 days⟧.", "Orders ship in 1 day."),
        ("Orders ship in 3 days.", "Orders ship in ⟦3 weeks⟧.", "Orders ship in 3 days."),
        (
            "The reader costs $29; the terminal costs $149.",
            "The terminal costs ⟦$129⟧.",
            "The terminal costs $149.",
        ),
        ("The trial lasts 8 days.", "You get a ⟦30-day⟧ trial.", "You get an 8-day trial."),
        ("Delivery takes 3-5 days.", "Delivery takes ⟦7 to 9 days⟧.", "Delivery takes 3-5 days."),
        ({"delivery_fee": 4.5, "items": 3}, "The delivery fee is ⟦$9⟧.", "The delivery fee is $4.50."),
        ("The pool closes at 9:30 pm.", "The pool closes at ⟦8 pm⟧.", "The pool closes at 9:30 pm."),
        ({"renews_on": "2026-03-04"}, "It renews on ⟦May 9⟧.", "It renews on March 4."),
        ("Call support on 555-0163.", "Call support on ⟨555-0136⟩.", "Call support on 555-0163."),
        (
            "Standard shipping costs $6.95. Express shipping costs $15.",
            "Express shipping costs ⟦$12⟧.",
            "Express shipping costs $15.",
        ),
        (
            [{"name": "kettle", "price": 30}, {"name": "toaster", "price": 45}],
            "| Item | Price |\n|---|---|\n| Toaster | ⟦$40⟧ |",
            "| Item | Price |\n|---|---|\n| Toaster | $45 |",
        ),
    ],
)
def test_a_wrong_value_is_replaced(rewrite, context, marked, expected):
    result, _ = rewrite(marked, context)
    assert (result.text, [edit.kind for edit in result.edits]) == (expected, ["replace"])


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("We ship daily, and ⟨you get a free mug⟩.", "We ship daily."),
        ("The plan costs $5, ⟨billed in Bitcoin⟩.", "The plan costs $5."),
        ("The plan costs $5, ⟨including tax⟩, and we ship daily.", "The plan costs $5, and we ship daily."),
        ("For six people it comes to $48, ⟨plus a setup fee⟩.", "For six people it comes to $48."),
        ("Tip for 60 minutes after it arrives ⟨in the app⟩.", "Tip for 60 minutes after it arrives."),
        ("Parcels leave our depot daily. ⟨Mugs are free⟩.", "Parcels leave our depot daily."),
        ("⟨Provided you pay by cheque⟩, we ship daily.", "We ship daily."),
        ("We ship daily to customers ⟨who have been vetted⟩.", "We ship daily to customers."),
        ("We accept cash, cards, and ⟨cheques⟩.", "We accept cash and cards."),
        ("We ship daily, all year, ⟨and we pay the duty⟩.", "We ship daily, all year."),
        ("We accept cash, ⟨cheques⟩ and cards.", "We accept cash and cards."),
        ("Send the form back at ⟨a.example/form⟩ within 5 days.", "Send the form back within 5 days."),
        ("You get:\n- Daily shipping ⟨and gold⟩\n- Tea", "You get:\n- Daily shipping\n- Tea"),
        ("We accept cash, coins, and cards, ⟨and we have a bar⟩.", "We accept cash, coins, and cards."),
        ("We ship daily. ⟨Mugs are free⟩ [2]. Call us.", "We ship daily. Call us."),
        ("We ship daily. ⟨Mugs are free⟩. ⟨Tea is hot⟩. Call us.", "We ship daily. Call us."),
        ("We ship daily.\r\n\r\n⟨Mugs are free⟩.\r\n\r\nCall us.", "We ship daily.\r\n\r\nCall us."),
        ("We ship daily.\n\n⟨Mugs are free⟩. Call us.", "We ship daily.\n\nCall us."),
        ("We ship daily:\n- Tea\n- ⟨Cake⟩\n- Milk", "We ship daily:\n- Tea\n- Milk"),
        (
            "We ship daily. ⟨Mugs are free⟩. Is that all, or anything else?",
            "We ship daily. Is that all, or anything else?",
        ),
    ],
)
def test_an_invention_is_cut(rewrite, marked, expected):
    result, _ = rewrite(marked, "We ship daily. We accept cash and cards.")
    assert (result.text, {edit.kind for edit in result.edits}) == (expected, {"remove"})


@pytest.mark.parametrize(
    ("question", "marked", "expected"),
    [
        ("When do you ship?", "⟨Mugs are free⟩. We ship daily.", "We ship daily."),
        ("My boss waits. When do you ship?", "We ship daily. ⟨See a.example/boss⟩.", "We ship daily."),
        ("I want a mug. When do you ship?", "We ship daily. ⟨I've told the depot⟩.", "We ship daily."),
    ],
)
def test_an_invention_goes_if_the_rest_answers_the_question(rewrite, question, marked, expected):
    assert rewrite(marked, question=question)[0].text == expected


def test_the_model_tells_twin_cases_apart_where_the_words_differ(rewrite):
    context = "Domestic wires cost $25. International wires cost $40."
    assert rewrite("A wire abroad costs ⟦$25⟧.", context)[0].text == "A wire abroad costs $40."


REPLY = """Sure! The **Pro plan**, which costs $20, includes `sync`, *daily backups* and [help](https://a.example).
We ship daily. **We pack well. We pack fast.** Call us, and _we will answer_ [1].

- Open **Settings and Billing**, and pay by card if you can.
- Wait 3 days (or call us); we're quick.
"""


@given(st.integers(0, len(REPLY) - 1), st.integers(1, 40), st.sampled_from(["⟦⟧", "⟨⟩"]))
def test_no_removal_leaves_stray_marks(rewrite, start, length, marks):
    end = start + length
    result, _ = rewrite(f"{REPLY[:start]}{marks[0]}{REPLY[start:end]}{marks[1]}{REPLY[end:]}")
    assert not set(MarkdownIt().render(result.text.replace(" [1]", ""))) & set("*_`[]")
    assert not any(stray in result.text for stray in (" ,", " .", ",.", ",,", "  ", "()"))


@pytest.mark.parametrize(
    ("context", "marked"),
    [
        ({"voucher": 40}, "After the voucher of $40, the rest is ⟦$35⟧."),
        ({"card_payment": 60}, "It comes to $90. Your voucher pays $40. Your card payment is ⟦$35⟧."),
    ],
)
def test_an_amount_that_the_reply_may_have_worked_out_is_not_looked_up(rewrite, context, marked):
    result, _ = rewrite(marked, context)
    assert "replace" not in [edit.kind for edit in result.edits]


def test_a_noun_that_two_words_share_is_not_cut_from_the_first(rewrite):
    result, _ = rewrite("We repair electric and ⟨folding bicycles⟩.", "We repair electric bicycles.")
    assert result.outcome == "fallback"


def test_a_reply_is_not_whittled_down_in_several_sentences(rewrite):
    marked = "We ship daily ⟨by night train⟩. We accept cash ⟨at the depot⟩."
    assert rewrite(marked, "We ship daily. We accept cash.")[0].outcome == "fallback"
