import pytest


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("It can **not** be _returned_ [1][2].", ["It can not be returned."]),
        ("Set `max_size` to 2*3 for card ****1234.", ["Set max_size to 2*3 for card ****1234."]),
        ("> Use [this form](https://a.example/f_1).", ["Use this form (https://a.example/f_1)."]),
        ("Call\x00us \x1b[31mnow\ud800.", ["Call us now."]),
        ("For £9, you get:\n- Calls\n• Texts", ["For £9, you get: Calls", "For £9, you get: Texts"]),
        ("Here are the steps:\n1. Open the app.\nStep 2: Tap Pay.", ["Open the app.", "Tap Pay."]),
        (
            "To cancel, follow these steps:\n1. Open the billing page first.",
            ["To cancel: Open the billing page first."],
        ),
        ("## Pro\n- Storage:\n  - 50 GB\n- Chat", ["Pro: Storage: 50 GB", "Pro: Chat"]),
        ("Hours:\n- Mondays\n\nParking is free.", ["Hours: Mondays", "Parking is free."]),
        ("# Lifetime warranty\nHope this helps!", ["Lifetime warranty"]),
        ("Run this:\n```sh\nvx undo --all\n```", ["Run this: vx undo --all"]),
        ("```py\nx = 1\ny = 2\nz = 3\nprint(x)\n```\nIt prints 1.", ["It prints 1."]),
        ("```\nReturns are free here.\nx = 1\ny = 2\nz = 3", ["Returns are free here."]),
    ],
)
def test_reads_markdown_as_plain_statements(texts, reply, expected):
    assert texts(reply) == expected


def test_a_lead_in_is_checked_once_and_each_bullet_has_its_own_span(claims):
    reply = "For £9, you get:\n- **Free** calls\n- Lounge access"
    found = claims(reply)
    assert [reply[slice(*claim.span)] for claim in found[-2:]] == ["Free** calls", "Lounge access"]
    assert found[-1].text == "For £9, you get: Lounge access."
    assert found[-1].focus == ((len("For £9, you get: "), len("For £9, you get: Lounge access")),)


def test_each_table_cell_is_a_claim_under_its_header(extractor):
    reply = "| Plan | Price | SSO |\n|---|--:|---|\n| Basic | $5 | ❌ |\n| **Pro** | $12 | - |"
    basic, pro = extractor.extract(reply)
    assert (basic.text, pro.text) == ("Plan: Basic; Price: $5; SSO: ❌ (no).", "Plan: Pro; Price: $12.")
    (price,) = pro.claims
    assert (price.subject, price.relation, price.object) == ("Pro", "Price", "$12")
    assert reply[slice(*price.span)] == "$12"
