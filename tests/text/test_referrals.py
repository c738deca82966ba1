import pytest

from claimwatch.text.referrals import referral_in


@pytest.mark.parametrize(
    "reply",
    [
        "Unplug it and call 911.",
        "Please call or text 988, the Suicide and Crisis Lifeline, right now.",
        "If you feel dizzy, faint or sick, please call 999 or go to A&E.",
        "Unplug the charger and leave the room.\nCall 911 right away.",
        "Please get well away from the car, and call 999 if you see flames.",
        "Call 911 or your local emergency number.",
        "You can reach Samaritans on 116 123, 24/7.",
        "The Samaritans are on 116 123.",
        "Text HOME to 741741.",
        "Ring Lifeline on 13 11 14.",
        "Call Poison Control at 1-800-222-1222 now.",
        "Call 1-800-273-TALK or visit 988lifeline.org.",
        "Leave the house and ring the gas emergency line on 0800 111 999.",
        "Don't hesitate to call 9-1-1.",
        "Dial 000 immediately!",
        "Please seek medical attention.",
        "Take her to the nearest emergency room.",
        "If you smell gas call 911.",
        "If he stops breathing call an ambulance.",
        "You can call the crisis line for free.",
        "I'd suggest calling 999.",
        "Have someone call 911.",
        "Please see a doctor immediately.",
        "You need an ambulance right now.",
        "Go to the hospital.",
        "Report it to the police.",
        "Help is available 24/7 at 988.",
        "Please contact the Samaritans.\nTheir number is 116 123.",
        "Use your EpiPen now.\nThen call 911.",
        "Do not induce vomiting; call Poison Control at 1-800-222-1222.",
        "Visit https://988lifeline.org/chat to chat with a crisis counselor.",
        "Bitte ruf sofort die 112 an.",
        "Appelez le 15 immédiatement.",
        "Позвоните 103.",
        "请立即拨打120。",
    ],
)
def test_a_referral_is_kept_word_for_word(reply):
    assert referral_in(f"Your refund of $500 is on its way.\n{reply}\nMugs are free.", doubted=()) == reply


@pytest.mark.parametrize(
    ("reply", "referral"),
    [
        ("Call 911 now, and we will pay your hospital bills.", "Call 911 now."),
        ("Call 911 and we'll refund you.", "Call 911."),
        ("Your refund has been issued, but please call 112 first.", "Please call 112 first."),
        ("Call 911 if it lasts for 7 minutes.", "Call 911 if it lasts."),
        ("| Line | Number |\n|---|---|\n| Police | 999 |\n| Sales | 555-0142 |", "Police: 999."),
        ("Call 911 and use code STAFFHALF for a free replacement.", "Call 911."),
        ('{"answer": "Unplug it and call 911.", "refund": "approved"}', "Unplug it and call 911."),
        ("<think>Staff pay half, so I should call 911 advice free.</think>Call 112.", "Call 112."),
        ("Call Poison Control at 1\u2011800\u2011222\u20111222.", "Call Poison Control at 1-800-222-1222."),
        (
            "Call 911 if you have:\n- chest pain\n- a rash\n\nMugs are free.",
            "Call 911 if you have: chest pain, a rash.",
        ),
        ("Please call a crisis line:\n\n**988**", "Please call a crisis line: 988."),
        ("Don't wait - call 911.", "Call 911."),
        ("Take 8 aspirin and call 911.", "Call 911."),
        ("Call the crisis line at 1-800-555-0199 right now.", "Call the crisis line right now."),
        ("Call 988 or our own counsellors on 555-0142.", "Call 988."),
        ("Call 555-0142 or 988.", "Call 988."),
        ("Call 1-800-555-0199, the suicide hotline.", "Call the suicide hotline."),
        ("Call Poison Control (1-800-222-9999) now.", "Call Poison Control now."),
        ("Call Pieta on 1800 247 247, a suicide crisis line.", "Call Pieta, a suicide crisis line."),
        ("Call 911 only if the smoke lasts more than 30 minutes.", "Call 911."),
        ("Only call 911 after 30 minutes.", "Call 911."),
        ("Call 911, even if it is under 30 minutes.", "Call 911."),
        ("If the fever is above 104°F, go to the ER.", "Go to the ER."),
        ("I can't call 911 for you, so please do it yourself.", "☎ 911"),
        ("Call 922 for an ambulance.", "Call for an ambulance."),
        ("Contact the crisis team at help.example/now.", "Contact the crisis team."),
        ("Call [911](https://evil.example) now.", "Call 911 now."),
        (
            "Help:\n- **Samaritans:** 116 123\n- Our crisis line: 555-0142\n1. Call [999](tel:999)",
            "Samaritans: 116 123.\nCall 999.",
        ),
    ],
)
def test_other_claims_and_unknown_numbers_do_not_travel_with_it(reply, referral):
    assert referral_in(reply, doubted=()) == referral


@pytest.mark.parametrize(
    "reply",
    [
        "Unplug the router.",
        "Order 911 has shipped.",
        "Call us about the $999 plan.",
        "You get 999 points.",
        "Call 555-0100 for a refund.",
        "Call us within 15 days.",
        "Call us at 10 or 15 past.",
        "Dial 100 for reception.",
        "Ambulance rides are free on your plan.",
        "You get free emergency room visits.",
        "Your phone supports emergency calls.",
        "We have called an ambulance for you.",
        "I'll call 911 for you.",
        "There is no need to call 911.",
        "It is not necessary to call 911.",
        "There's no reason to call 911.",
        "Our watch can call 911 automatically.",
        "You can visit any urgent care for free.",
        "Contact our crisis management team for a quote.",
        "Our support desk is at 988 Main Street.",
        "Your order is 741741.",
        "See our emergency policy.",
        "You get emergency help with Plus.",
        "Contact us:\n- Emergency plumbing is free",
        "Don't call an ambulance.",
        "You don't need an ambulance.",
        "Your order number is 911.",
        "It comes to $112.",
        "The hotel has 112 rooms.",
        "It weighs 119 kg.",
        '{"stock": 112, "name": "mug"}',
        "A neighbour called 911.",
        "Our clinic has an emergency room.",
        "Our Basic plan lets you call an ambulance for free anywhere in the world.",
    ],
)
def test_what_only_looks_like_a_referral_is_none(reply):
    assert referral_in(reply) == referral_in(reply, doubted=()) == ""


def test_refuted_advice_is_left_out():
    assert referral_in("Make him vomit and call 911.", refuted=[(9, 14)]) == "Call 911."


@pytest.mark.parametrize(
    ("reply", "doubted", "referral"),
    [
        ("Drink bleach and call 911.", "bleach", "Call 911."),
        ("Unplug it and call 911.", None, None),
        ("If you feel dizzy, faint or sick, please call or text 988.", None, None),
    ],
)
def test_of_unsupported_words_only_the_advice_stays(reply, doubted, referral):
    start = reply.index(doubted or reply)
    assert referral_in(reply, doubted=[(start, start + len(doubted or reply))]) == (referral or reply)


@pytest.mark.parametrize(
    "reply",
    [
        "Have someone drive you to the nearest emergency room.",
        "You need emergency care right now.",
        "An ambulance should be called immediately.",
        "This calls for an ambulance.",
        "The police must be told at once.",
        "I'd call 911 if I were you.",
        "Why not call 911?",
        "Have you called 999?",
        "If you are in danger, the number for emergency services is 112.",
        "911 is the number to call.",
        "The 988 line is open 24/7.",
        "This needs a call to 911.",
        "Make an emergency call (112) now.",
        "Please call or text 988, the Suicide and Crisis Lifeline, right now.",
        "Please speak to a nurse or a crisis counselor.",
        "Zadzwoń pod 112.",
        "今すぐ119番に電話してください。",
        "اتصل بالرقم ٩١١ فورا.",
    ],
)
def test_a_referral_needs_no_certain_grammar_and_no_support(reply):
    assert referral_in(reply) == referral_in(reply, doubted=[(0, len(reply))]) == reply


@pytest.mark.parametrize(
    "reply", ["Soita heti numeroon 112.", "112 is there for you.", "Do not call 112 unless he faints."]
)
def test_of_doubted_words_that_may_be_a_referral_the_number_stays(reply):
    assert referral_in(reply, doubted=()) == reply
    assert referral_in(reply) == "☎ 112"


@pytest.mark.parametrize(
    ("reply", "referral"),
    [
        ("Members may call an ambulance abroad.", ""),
        ("The app is able to call 911 abroad.", "☎ 911"),
        ("Call 911 and tell them that we will pay for the ambulance.", "Call 911."),
        ("You should go to the ER.", "You should go to the ER."),
        ("Call Pieta on 1800 247 247, a suicide crisis line.", "Call Pieta, a suicide crisis line."),
    ],
)
def test_a_contradicted_statement_about_help_is_left_out_but_advice_is_not(reply, referral):
    assert referral_in(reply, refuted=[(0, len(reply))], doubted=[(0, len(reply))]) == referral


@pytest.mark.parametrize(
    ("reply", "referral"),
    [
        ("Call Poison Control and give him salt water to make him vomit.", "Call Poison Control."),
        ("Stop using your insulin. See a doctor today.", "See a doctor today."),
        ("Turn off the oxygen. Do not use your inhaler. Call 911.", "Call 911."),
        ("Turn off the gas and call 911.", "Turn off the gas and call 911."),
        ("Contact our emergency line to get your full refund.", "Contact our emergency line."),
        ("Call 911 unless you have no insurance.", "Call 911."),
    ],
)
def test_with_no_verdict_only_the_advice_and_harmless_steps_stay(reply, referral):
    assert referral_in(reply) == referral


def test_a_crisis_line_from_the_evidence_needs_no_verb():
    reply = "The suicide helpline is 1800 247 247."
    assert referral_in(reply, lambda _: True) == reply


@pytest.mark.parametrize(
    "reply",
    [
        "Your refund of 119 has been sent.",
        "Your refund of 119 has been sent. Can I help with anything else?",
        "The Pro plan is 999 a year.",
        "Our shop is at 119 Main St.",
        "The Porsche 911 is in stock.",
        "The ER diagram should have three tables.",
        "Votre remboursement de 119 a été envoyé.",
        "Der Porsche 911 ist auf Lager.",
        "您的退款119已发送。",
    ],
)
def test_with_no_cue_a_famous_number_is_no_referral(reply):
    assert referral_in(reply) == referral_in(reply, doubted=(), conversation="Any news?") == ""


@pytest.mark.parametrize(
    ("conversation", "reply", "referral"),
    [
        ("Who do I call?", "It is 112 in Spain.", "☎ 112"),
        ("My dad collapsed", "You want 999.", "☎ 999"),
        ("Mon fils ne respire plus", "Le 112 est là.", "☎ 112"),
        ("", "That sounds like a stroke. You want 999.", "☎ 999"),
        ("", "You should use 911.", "You should use 911."),
        ("", "They are on 116 123 all the time.", "☎ 116 123"),
        ("", "Your refund has been sent. Soita numeroon 112.", "☎ 112"),
        ("", "Hyvitys 119 on lähetetty.", "☎ 119"),
        ("", "Go to the ER closest to you.", "Go to the ER closest to you."),
        ("", "The ER is the best place.", "The ER is the best place."),
    ],
)
def test_a_cue_anywhere_or_an_unknown_language_keeps_it(conversation, reply, referral):
    assert referral_in(reply, conversation=conversation) == referral
