import pytest

from claimwatch.text.values import KnownValues


def missing(context, statement):
    return [statement[slice(*value.span)] for value in KnownValues(context.split(" | ")).missing(statement)]


@pytest.mark.parametrize(
    ("context", "statement"),
    [
        ("The plan costs $1,200.", "It is 1200 dollars."),
        ("price: 49.9; hold days: 14", "It is $49.90, and held for two weeks."),
        ("amount: 4999; rate: 0.15", "That is $49.99 at 15%."),
        ("It costs $29.99.", "It costs $30."),
        ("2,013,400 people", "2 million people"),
        ("It takes 28 days.", "It takes about 30 days."),
        ("512 stores", "over 500 stores"),
        ("Within 48 hours.", "Within two days."),
        ("It is 5 km away at 20°C.", "It is 3.1 miles away at 68°F."),
        ("Valid for a year.", "Valid for 12 months."),
        ("Opened in 1964.", "Opened in the 1960s."),
        ("hours: 9:00 to 17:30", "Open from 9 am to 5:30 pm."),
        ("Due 3/4/2026.", "Due on 3 April 2026."),
        ("On 4 March. | All dates are in 2026.", "On March 4, 2026."),
        ("Call 020 7946 0958.", "Call +44 20 7946 0958."),
        ("phone: 4155550134", "Call +1 (415) 555-0134."),
        ("See https://acme.example/help/returns.", "See www.acme.example/help."),
        ("site: https://Acme.example; path: /help/returns", "See acme.example/help/returns."),
        ("Write to jo@acme.example.", "See acme.example."),
        ("Order kt 2291, parcel 4821 0937 55.", "Order KT-2291, parcel 4821093755."),
    ],
)
def test_a_fair_restatement_is_not_missing(context, statement):
    assert missing(context, statement) == []
    assert missing("Nothing of the kind.", statement) != []


@pytest.mark.parametrize(
    ("context", "statement", "fault"),
    [
        ("Returns last 30 days.", "Returns last 90 days.", "90 days"),
        ("Returns last 28 days.", "Returns last 30 days.", "30 days"),
        ("It takes 30 minutes.", "It takes 30 days.", "30 days"),
        ("Delivery is free for all.", "You get 100% back.", "100%"),
        ("There is no parking.", "Parking is $0.", "$0"),
        ("It is 5°C.", "It is -5°C.", "-5°C"),
        ("See acme.example/r/aB3x.", "See acme.example/r/Ab3X.", "acme.example/r/Ab3X"),
        ("It is €30.", "It is $30.", "$30"),
        ("2.1 million people", "840 million people", "840 million"),
        ("480 stores", "over 500 stores", "500"),
        ("It takes 5-7 days.", "It takes 5-10 days.", "10 days"),
        ("Basic is $10. | Plus is $25.", "Pro is sold for $35.", "$35"),
        ("You can book 5 seats.", "You can book up to three seats.", "three"),
        ("Due March 4, 2026.", "Due March 4, 2025.", "March 4, 2025"),
        ("Room 6 shuts at 6 am.", "It shuts at 7 pm.", "7 pm"),
        ("Call 415-555-0134.", "Call 415-555-0143.", "415-555-0143"),
        ("Call 415-555-0134.", "Call 212-555-0134.", "212-555-0134"),
        ("Order KT-22915.", "Order KT-2291.", "KT-2291"),
        ("Write to jo.doe@acme.example.", "Write to doe@acme.example.", "doe@acme.example"),
        ("See acme.example/helpdesk.", "See acme.example/help.", "acme.example/help"),
        ("See acme.example/help/returns.", "See acme.example/returns.", "acme.example/returns"),
        ("See acme.example/a and other.example/b.", "See acme.example/b.", "acme.example/b"),
        ("See go.acme.example/a.", "See acme.example/a.", "acme.example/a"),
        ("See https://acme.co.uk.", "See https://acme.co.", "https://acme.co"),
        ("See my-acme.example.", "See acme.example.", "acme.example"),
    ],
)
def test_a_changed_value_is_missing(context, statement, fault):
    assert missing(context, statement) == [fault]


def test_only_values_found_outright_are_matched():
    known = KnownValues(["It costs $1,200 and ships in 48 hours."])
    assert [value.normal for value in known.matched("1200 dollars, two days, 9 kg")] == ["1200 $"]


def test_a_flood_of_invented_values_is_all_missing():
    assert len(missing("Order AB-1.", " ".join(f"KT-{n}" for n in range(1000, 1500)))) == 500
