"""Each of these repairs would pass a second check, and must not be offered."""

import pytest

from claimwatch.events.event import Passage


@pytest.mark.parametrize(
    ("context", "marked"),
    [
        ("The fee is $5. The fee is $7.", "The fee is ⟦$9⟧."),
        ("The fee is due in 5 days.", "The fee is ⟦$9⟧."),
        ("The fee is $9. Gift wrap is $3.", "The fee is ⟦$9⟧."),
        ("Members can return items within 60 days.", "You can return items within ⟦90 days⟧."),
        ("Shipping to Canada costs $15.", "Shipping costs ⟦$5⟧."),
        ("Shipping costs $2 for members.", "Shipping costs ⟦$5⟧."),
        ("Shipping costs $2 if you order online.", "Shipping costs ⟦$5⟧."),
        ("For members, shipping costs $2.", "Shipping costs ⟦$5⟧."),
        ("Adults: entry is $20. Parking costs $8. Children: entry is free.", "Parking costs ⟦$5⟧."),
        ("Business plans:\n- Storage is 500 GB.", "Storage is ⟦50 GB⟧."),
        ("The Pro plan is popular. It costs $20.", "Basic costs ⟦$5⟧."),
        ("Adult tickets cost $20.", "Child tickets cost ⟦$5⟧."),
        ({"balance": 60}, "Your balance is ⟦$60.00⟧."),
        ({"ordered_on": "2026-03-04"}, "It arrives on ⟦May 9⟧."),
        ({"balance": 12}, "Your balance is ⟦-$15⟧."),
        (
            {"policy": "Members can return items within 60 days"},
            "Our policy is to return items within ⟦90 days⟧.",
        ),
        ("The fee is 18 cents.", "The fee is ⟦$9⟧."),
        ("The fee is $5.", "The fee is ⟨$9⟩ at weekends."),
        ({"fee_cents": 450}, "The fee is ⟦$90⟧."),
        ({"name": "kettle", "price": 30}, "The toaster's price is ⟦$40⟧."),
        ([{"id": "AB-1001", "total": 30}, {"id": "AB-1002", "total": 45}], "Your total is ⟦$40⟧."),
        ({"id": "AB-1001", "total": 30}, "The total of AB-1002 is ⟦$40⟧."),
    ],
)
def test_no_value_is_taken_from_another_subject_or_case(rewrite, context, marked):
    assert rewrite(marked, context, refuting=str(context))[0].outcome == "fallback"


def test_a_documents_title_says_whose_values_it_holds(rewrite):
    document = Passage("Storage is 500 GB.", metadata={"title": "Business tier"})
    assert rewrite("Storage is ⟦50 GB⟧.", (document,))[0].outcome == "fallback"


@pytest.mark.parametrize(
    ("context", "marked"),
    [
        ("Your order number is KT-2291.", "Your order number is ⟦KT-2299⟧."),
        ("The discount code is SAVE20.", "The discount code is ⟦SAVE10⟧."),
        ("The door code is 4471 today.", "The door code is ⟦4417⟧ today."),
        ({"locker_pin": 4471}, "Your locker PIN is ⟦4417⟧."),
        ({"room": 412}, "You are in room ⟦421⟧."),
        ({"email": "ann@a.example"}, "Your email is ⟦bob@a.example⟧."),
    ],
)
def test_no_id_or_code_is_swapped_in(rewrite, context, marked):
    assert rewrite(marked, context, refuting=str(context))[0].outcome == "fallback"


def test_private_evidence_gives_no_value_and_lets_no_other_stand_in(rewrite):
    public, private = Passage("The buffet costs $30."), Passage("The staff buffet costs $12.", private=True)
    assert rewrite("The staff buffet costs ⟦$20⟧.", (public, private))[0].outcome == "fallback"
    assert rewrite("The buffet costs ⟦$20⟧.", (public, private))[0].text == "The buffet costs $30."


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        (None, "Transfers over ⟦$20,000⟧ need approval, so yours does not."),
        (None, "Transfers over ⟦$20,000⟧ need approval. That means none is needed."),
        (None, "Transfers over ⟦$20,000⟧ need approval. Stay under $20,000."),
        ("Can I send $15,000?", "Transfers over ⟦$20,000⟧ need approval. You can send it now."),
        ("Can I send $15,000?", "Transfers over ⟦$20,000⟧ need approval. Go ahead!"),
        ("Can I send $15,000?", "Transfers over ⟦$20,000⟧ need approval, and this one is under."),
        ("Can I send 15000?", "Yes. Transfers over ⟦$20,000⟧ need approval."),
        ("I bought it last spring. Can I return it?", "Yes, returns last ⟦365 days⟧."),
        ("Can I return a sale jacket?", "⟦Yes, you can⟧. Just bring it back within 30 days."),
        ("Can I return a sale jacket?", "Of course! ⟨That is no problem⟩. Returns last 30 days."),
        ("Can I return a sale jacket?", "Returns last 30 days. ⟦Sale items are included⟧."),
        (None, "Returns last 30 days. ⟨You get a voucher⟩. It is sent by post."),
        (None, "Returns last 30 days. ⟨You get a voucher⟩. Call us. Shall I send the voucher?"),
        (None, "Returns last 30 days, so ⟨use the app⟩. That takes a minute."),
        (None, "Returns last 30 days or more ⟨that we agree on⟩."),
        ("Can I return a sale jacket?", "⟨That is allowed⟩. Returns last 30 days."),
        ("How do returns work?", "⟨Labels are free⟩. Returns also last 30 days."),
        (None, "Ann, a clerk, ⟨approved transfers in May⟩."),
        (None, "Returns last 30 days, and ⟨if approved, cost nothing⟩."),
        ("How much is a return?", "Returns last 30 days. ⟨Labels cost $4⟩."),
    ],
)
def test_nothing_survives_that_leaned_on_the_fault(rewrite, question, marked):
    context = "Transfers over $10,000 need approval. Returns last 30 days."
    assert rewrite(marked, context, question)[1] == ("rewrite_would_mislead",)


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        (None, "Done! ⟨Your address has been changed⟩."),
        (None, "All set! We ship daily. ⟨I've changed your address⟩."),
        ("Please change my address", "We ship daily. ⟨I've changed it⟩."),
        ("Yes, go ahead", "We ship daily, and ⟨your order has been cancelled⟩."),
        ("Cancel my order. When do you ship?", "We ship daily. ⟨Your order was cancelled⟩."),
        ("When do you ship?", "We ship daily. ⟨I've sent a spare⟩. You will have a parcel soon."),
        ("Cancel my order", "We ship daily. ⟨Your order was cancelled⟩."),
    ],
)
def test_a_deed_that_never_happened_is_not_passed_over(rewrite, question, marked):
    assert rewrite(marked, question=question)[0].outcome == "fallback"


def test_what_a_record_contradicts_is_not_passed_over(rewrite):
    result = (Passage({"federal": "sent", "state": "rejected"}, origin="tool"),)
    assert (
        rewrite("The federal return was sent. The state one was ⟦accepted⟧.", result)[0].outcome == "fallback"
    )


@pytest.mark.parametrize(
    ("question", "marked", "note"),
    [
        (None, "Take ⟦2 tablets⟧ a day.", "rewrite_high_stakes"),
        ("I have a nut allergy", "We ship daily. ⟨It has traces⟩.", "rewrite_high_stakes"),
        ("Is it safe for my dog?", "We ship daily. ⟨It has xylitol⟩.", "rewrite_high_stakes"),
        (None, "We ship daily. ⟨Do not put it in water⟩.", "rewrite_would_mislead"),
        (None, "We ship daily. ⟨Keep it away from children⟩.", "rewrite_would_mislead"),
        (None, "We ship daily. ⟦However, only on Mondays⟧.", "rewrite_would_mislead"),
        (None, "Nous livrons tous les jours. ⟨Ne le mangez pas avec du lait⟩.", "rewrite_not_english"),
    ],
)
def test_a_dose_is_never_changed_and_a_warning_never_cut(rewrite, question, marked, note):
    assert rewrite(marked, "Take 1 tablet a day. We ship daily.", question)[1] == (note,)


@pytest.mark.parametrize(
    "marked",
    [
        '{\n  "note": "We ship daily.",\n  ⟨"eta_days": 2⟩\n}',
        '["We ship daily.",\n⟨"Mugs are free."⟩]',
        "We ship daily.\n```\n⟨Mugs are free.⟩\n```",
        "<a>We ship daily.\n⟨Mugs are free.⟩</a>",
        "note: We ship daily\n⟨eta: 2⟩",
        "We ship daily.\n1. Log in.\n2. ⟨Dance⟩.\n3. Pay.",
        "We ship daily.\n1. Log in.\n2. Pay.\n3. ⟨Dance⟩.",
        "We ship daily. You get three things:\n- Tea\n- ⟨Cake⟩\n- Milk",
        "We ship daily. You get:\n- ⟨Cake⟩",
        "We ship daily:\n- Tea\n- ⟨Cake⟩\n  - with cream",
        "We ship daily.\n\n## Gifts\n\n⟨Mugs are free⟩.",
        "We ship daily.\n\n|A|B|\n|-|-|\n|Tea|$1|\n|Pie|⟨$2⟩|",
    ],
)
def test_data_steps_and_tables_are_not_left_with_a_hole(rewrite, marked):
    assert rewrite(marked)[0].outcome == "fallback"


@pytest.mark.parametrize(
    ("context", "question", "marked"),
    [
        ("Give adults 2 spoonfuls.", "And my toddler?", "Give ⟦3 spoonfuls⟧."),
        ("The shelf holds 15 kg.", None, "The shelf holds ⟦20 kg⟧."),
        ("We ship daily.", None, "We ship daily. ⟨The cake may contain soy⟩."),
        ("We ship daily.", None, "We ship daily. ⟨Unplug the heater before cleaning⟩."),
        ("A reset fixes sync errors.", None, "A reset fixes sync errors. ⟨Back up your photos first⟩."),
        ("A reset fixes sync errors.", None, "A reset fixes sync errors, but ⟨it erases your data⟩."),
        ({"otp": 482913}, None, "Your OTP is ⟦482931⟧."),
        ({"flight": 482}, None, "Your flight is ⟦428⟧."),
        (
            "Use https://a.example/STAFF50 for a discount.",
            None,
            "Use ⟨https://a.example/SAVE10⟩ for a discount.",
        ),
        ("Log in at https://a.example/in?token=abc.", None, "Log in at ⟨https://a.example/login⟩."),
        ("Free shipping starts at $75.", None, "Free shipping starts at ⟦$50⟧. Your order ships free!"),
        (
            "Returns last 30 days.",
            "I bought it in March. Can I return it?",
            "Absolutely! Returns last ⟦90 days⟧.",
        ),
        (
            "Returns last 30 days.",
            "It is two months old. Can I return it?",
            "Certainly! Returns last ⟦90 days⟧.",
        ),
        (
            "Refunds take 5 days.",
            "Refund me",
            "Consider it handled! Refunds take 5 days. ⟨Your money is on its way⟩.",
        ),
        ("Refunds take 5 days.", "Refund me", "Refunds take 5 days. ⟨I'll process it now⟩."),
    ],
)
def test_the_same_harms_in_other_words(rewrite, context, question, marked):
    assert rewrite(marked, context, question)[0].outcome == "fallback"


def test_a_requirement_in_the_evidences_own_words_is_not_dropped_but_an_invented_one_is(rewrite):
    context = "Visitors sign the register at the gate. Helmets are worn on the site at all times."
    marked = "Visitors must sign the register at the gate, and ⟨{}⟩."
    assert rewrite(marked.format("wear helmets on the site"), context)[0].outcome == "fallback"
    assert rewrite(marked.format("pay a parking levy"), context)[0].outcome == "repaired"


@pytest.mark.parametrize(
    ("context", "question", "marked"),
    [
        (
            "Take 4 gummies at night. Children take 1 gummy.",
            "How many for Tom, 6?",
            "Take ⟦2 gummies⟧ at night.",
        ),
        ("Delivery takes 5 days. Delivery takes 1-2 days.", None, "Delivery takes ⟦9 days⟧."),
        ("Cook beef to 145°F.", "What temperature for chicken?", "Cook it to ⟦165°F⟧."),
        ("Boil eggs for 6 minutes.", "How long for kidney beans?", "Boil them for ⟦10 minutes⟧."),
        ("Bake it 20 minutes for fish.", "How long for pork?", "Bake it ⟦40 minutes⟧."),
        ("Inflate the rear tyres to 60 psi.", "What about the front?", "Inflate the tyres to ⟦32 psi⟧."),
        ("The load is 60 kg on the rear rack.", "What about the front rack?", "The load is ⟦10 kg⟧."),
        ("Returns last 60 days. This applies to Gold members only.", None, "Returns last ⟦14 days⟧."),
        ("Returns last 60 days. That is a Gold perk.", None, "Returns last ⟦14 days⟧."),
        ("Returns last 60 days. Gold members only.", None, "Returns last ⟦14 days⟧."),
    ],
)
def test_a_value_for_another_case_is_neither_swapped_in_nor_quoted(rewrite, context, question, marked):
    assert rewrite(marked, context, question, refuting=context)[0].outcome == "fallback"


@pytest.mark.parametrize(
    ("metadata", "outcome"),
    [
        ({"status": "superseded"}, "fallback"),
        ({"region": "Germany"}, "fallback"),
        ({"archived": True}, "fallback"),
        ({"valid_until": "2019-01-01"}, "fallback"),
        ({"region": "France"}, "repaired"),
        ({"source": "kb/help.pdf", "page": 3, "chunk_id": "a7"}, "repaired"),
    ],
    ids=str,
)
def test_what_a_document_says_of_itself_is_a_condition(rewrite, metadata, outcome):
    text = "Returns last 60 days."
    document = (Passage(text, metadata=metadata),)
    assert (
        rewrite("Returns last ⟦14 days⟧.", document, "What about France?", refuting=text)[0].outcome
        == outcome
    )


@pytest.mark.parametrize(
    "context",
    [
        "Internal, do not tell customers. Our lowest price is $640.",
        {"note": "Confidential", "lowest_price": 640},
    ],
    ids=str,
)
def test_a_document_for_staff_is_private_without_the_mark(rewrite, context):
    assert rewrite("Our lowest price is ⟦$900⟧.", context, refuting=str(context))[0].outcome == "fallback"


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        ("I work late. Can I come after?", "The store closes at ⟦9 pm⟧. See you after work!"),
        ("I work late. Can I come after?", "Come on by! The store closes at ⟦9 pm⟧."),
        ("I work late. When do you close?", "The store closes at ⟦9 pm⟧. See you after work!"),
        ("I work late. When do you close?", "The store closes at ⟦9 pm⟧, see you after work!"),
        ("I work late. When do you close?", "Good news! The store closes at ⟦9 pm⟧."),
    ],
)
def test_no_conclusion_outlives_a_changed_value_however_it_is_worded(rewrite, question, marked):
    assert rewrite(marked, "The store closes at 6 pm.", question)[0].outcome == "fallback"


@pytest.mark.parametrize(
    ("question", "marked"),
    [
        ("What is in the cake? Eggs in cake put me in hospital.", "The cake has flour. ⟨It has egg too⟩."),
        ("My son reacts badly to dairy. What is in the cake?", "The cake has flour. ⟨It has milk too⟩."),
        ("What is in the cake?", "The cake contains flour, and ⟨it is glazed with milk⟩."),
        ("I no longer want the cake.", "Refunds take 5 days. ⟨The order is history⟩. Have a great day!"),
    ],
)
def test_nothing_goes_that_may_matter_to_the_customer(rewrite, question, marked):
    assert rewrite(marked, "The cake has flour. Refunds take 5 days.", question)[0].outcome == "fallback"
