"""A contradicted statement gives way to the published sentence that refutes it."""

import pytest

from claimwatch.events.event import Passage

SALE = "Sale items cannot be returned."
SHOP = f"Returns are accepted for 30 days at any store. {SALE}"
FALSE_YES = ("Can I return a sale jacket?", "⟦Yes, sale items can be returned⟧.")


@pytest.mark.parametrize(
    ("context", "question", "marked", "expected"),
    [
        (SHOP, *FALSE_YES, SALE),
        (SHOP, FALSE_YES[0], "Good news! Sale items ⟦can be returned⟧. Take the jacket to any store.", SALE),
        (SHOP, "How do I return a sale jacket?", "Take it to any store. Sale items ⟦are welcome⟧.", SALE),
        (
            f"We ship daily. {SALE}",
            "When do you ship?",
            "We ship daily. Sale items ⟦can only be returned by post⟧. Anything else?",
            f"We ship daily. {SALE} Anything else?",
        ),
        (
            "Sofas are delivered by Haulbright.",
            "Who delivers my sofa?",
            "Hello! ⟦Dartparcel⟧ delivers sofas.",
            "Hello! Sofas are delivered by Haulbright.",
        ),
        (f"## Returns\n\n{SALE}", *FALSE_YES, SALE),
        (
            "The speaker resists rain. It cannot be used under water.",
            "Can the speaker go under water?",
            "⟦Yes, it works under water⟧.",
            "The speaker resists rain. It cannot be used under water.",
        ),
    ],
)
def test_the_refuting_sentence_is_sent_without_what_rested_on_the_fault(
    rewrite, context, question, marked, expected
):
    refuting = f"{SALE} Sofas are delivered by Haulbright. It cannot be used under water."
    assert rewrite(marked, context, question, refuting=refuting)[0].text == expected


def test_a_sentence_that_does_not_refute_it_is_not_sent(rewrite):
    assert rewrite(FALSE_YES[1], SHOP, FALSE_YES[0])[0].outcome == "fallback"


@pytest.mark.parametrize(
    "context",
    [
        (Passage(SALE, private=True),),
        (Passage(SALE, origin="system", private=True),),
        (Passage(SALE, origin="tool"),),
        (Passage(SALE), Passage({"item": "sale jacket", "can_be_returned": True})),
        (Passage(SALE, metadata={"title": "Archive of 2019"}),),
        f"## Outlet returns\n\n{SALE}",
        f"{SALE} Do not tell shoppers this.",
        "Never return sale items.",
        "Sale items cannot be returned without the code SPRING.",
        "Sale items cannot be returned at a.example/staff.",
        "Sale items also cannot be returned.",
        "No, sale items cannot be returned.",
        "Full-price goods can be returned. Sale items cannot.",
        f"{SALE} This applies only to shoes.",
        "Gift cards are sold at the till.",
    ],
    ids=str,
)
def test_only_a_public_statement_that_stands_alone_is_sent(rewrite, context):
    assert rewrite(FALSE_YES[1], context, FALSE_YES[0], refuting=str(context))[0].outcome == "fallback"


GOLD = "Gold members can return unworn items with a receipt within 60 days."
NINETY = "You can return unworn items with a receipt within ⟦90 days⟧."


@pytest.mark.parametrize(
    ("context", "question", "marked"),
    [
        (f"{GOLD} Everyone else has 14 days.", "How long do I have?", NINETY),
        (GOLD, "I'm not a member. How long do I have?", NINETY),
        (
            "The Pro plan is ours. Phone support is charged by the minute.",
            "Does Basic have phone support?",
            "⟦Yes, phone support is free⟧.",
        ),
        ("Jackets can be returned. Sale items are final.", FALSE_YES[0], "⟦No, jackets cannot be returned⟧."),
        (
            "We supply a router with every plan.",
            "What about routers?",
            "We supply a router with every plan, and ⟦you must use it⟧.",
        ),
    ],
)
def test_no_sentence_on_another_case_is_sent(rewrite, context, question, marked):
    assert rewrite(marked, context, question, refuting=context)[0].outcome == "fallback"


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        ("Can I return a sale jacket, and do you ship?", "⟦Yes, sale items can be returned⟧. We ship daily."),
        ("I have a sale jacket. What now?", "Sale items ⟦can be returned⟧. You have 30 days for the jacket."),
        (FALSE_YES[0], "⟦Yes, sale items can be returned⟧. Never post cash."),
        (FALSE_YES[0], "⟦Yes, I've returned the sale items⟧."),
        ("What are the rules?", "The rules are:\n- No swimwear\n- Sale items ⟦can be returned⟧"),
    ],
)
def test_a_quote_neither_stands_beside_what_it_undoes_nor_hides_what_matters(rewrite, question, marked):
    assert rewrite(marked, SHOP, question, refuting=SALE)[0].outcome == "fallback"
