import pytest


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Hi there! Thanks for reaching out, Maria. How can I help you today?",
        "Great question! 🎉 I'd be happy to help.",
        "I’m so sorry to hear that. I understand how frustrating this is.",
        "If you have any other questions, feel free to ask. Have a great day!",
        "No problem, Maria. We'll be right here whenever you need us.",
        "Could you give me your 10-digit order number, please?",
        "I'm sorry, I couldn't find anything about prices, sizes or colours in our documents.",
        "Unfortunately, the provided passages do not mention parking, so I can't say.",
        "As for parking, I don't have that information. Please contact our support team for more details.",
        "I don't know, so it's best to ask the clinic.",
        "Unable to answer based on given passages.",
        "Sure! Here is a summary of the article in 80 words:",
    ],
)
def test_asserts_nothing(texts, reply):
    assert texts(reply) == []


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("I couldn't find gift cards, but all orders ship free.", "all orders ship free."),
        ("I don't know the date, all orders ship free.", "all orders ship free."),
        ("Thanks for waiting, I've refunded you.", "I've refunded you."),
        ("Sorry for the wait and your parcel is in Leeds.", "your parcel is in Leeds."),
        ("I'm sorry that your card was charged twice.", "your card was charged twice."),
        ("It ships today, so let me know if you need anything else!", "It ships today."),
        ("Your order has shipped, would you like the link?", "Your order has shipped."),
        ("Did you know that members park here overnight?", "members park here overnight."),
        ("According to passage 2, owls hunt at night.", "owls hunt at night."),
        ("Passage 1 states that owls hunt at night (Passage 1).", "owls hunt at night."),
        ("Please note that the pool, however, is shut.", "the pool, however, is shut."),
        ("yes , i ' ve read it was n't built in 1983 .", "yes, i've read it wasn't built in 1983."),
    ],
)
def test_keeps_the_fact_among_chatter(texts, reply, kept):
    assert texts(reply) == [kept]


@pytest.mark.parametrize(
    "reply",
    [
        "I can't refund opened items.",
        "I don't see a payment on your account.",
        "We don't have a branch in Leeds.",
        "Thanks to the new rule, parking is cheaper.",
        "Thanks for being a member since 2019!",
        "Sorry for the delay caused by the rail strike.",
        "Feel free to contact us at help@shop.example.",
        "Would you like to use your $50 credit?",
        "Shall I add Plus, which covers theft?",
        "According to the mayor, crime fell.",
        "Hope Street is closed today.",
        "Good luck charms cost five euros.",
        "I understand your plan covers dental.",
        "No information is shared with third parties.",
        "We do not have access to your card number.",
        "We cannot verify accounts by phone.",
        "Your data does not cover roaming.",
        "I don't have any slots on Friday.",
        "18. That is the minimum age.",
        "Ask if the driver has change.",
        "Go to Settings > Billing.",
        "Bake for 20 minutes.",
    ],
)
def test_keeps_what_only_looks_like_chatter(texts, reply):
    assert texts(reply) == [reply]
