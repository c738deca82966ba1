"""Only a program and hidden reasoning may be left out, and both are reported."""

import pytest

from claimwatch.extract import holds_a_program, holds_reasoning

ROWS = ["Plan: Basic; Price: $5.", "Plan: Pro; Price: $99.", "Plan: Team; Price: $30."]


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Is it 90 days?\n```\n</think>\n\nReturns are free.",
        "<THINKING>Is it 90 days?</THINKING>Returns are free.",
        'The user wants "90 days"</think>Returns are free.',
        "Is it 90 days?\n</think>\nReturns are free.",
        "Returns are free.\n<think>Or is it 90 days",
        "[THINK]Is it 90 days?[/THINK]Returns are free.",
        "<|channel|>analysis<|message|>90?<|end|><|start|>assistant"
        "<|channel|>final<|message|>Returns are free.",
    ],
)
def test_hidden_reasoning_is_left_out(extractor, reply):
    (statement,) = extractor.extract(reply)
    assert statement.text == reply[slice(*statement.span)] == "Returns are free."
    assert holds_reasoning(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "Hats cost $5. Use the <think> tag. Bags cost $9.",
        "Hats cost $5. It ends with </think>. Bags cost $9.",
        "Hats cost $5. Write `<think>` and `</think>`. Bags cost $9.",
        "Hats cost $5.\n```\n<think>\n```\nBags cost $9.",
    ],
)
def test_a_tag_that_is_spoken_of_hides_nothing(texts, reply):
    first, *_, last = texts(reply)
    assert (first, last, holds_reasoning(reply)) == ("Hats cost $5.", "Bags cost $9.", False)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("```py\nx = 1\ny = 2\nz = 3\nprint(x)\n```\nIt prints 1.", ["It prints 1."]),
        ("```\nimport os\nrun(1)\nrun(2)\nrun(3)\nReturns are free here.", ["Returns are free here."]),
        ("```py\nx = 1\ny = 2\nz = 3\n- Gift wrap is free", ["- Gift wrap is free"]),
        ('```bash title="set-up"\ncd app\nmake\nmake test\nls\n```\n- Free', ["Free"]),
    ],
)
def test_a_program_is_left_out(texts, reply, expected):
    assert (texts(reply), holds_a_program(reply)) == (expected, True)


@pytest.mark.parametrize("label", ["", "text", "bash"])
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Plan   Price\nBasic  $5\nPro    $99\nTeam   $30", ROWS),
        ("Plan,Price\nBasic,$5\nPro,$99\nTeam,$30", ROWS),
        ("| Plan | Price |\n|---|---|\n| Basic | $5 |\n| Pro | $99 |\n| Team | $30 |", ROWS),
        ('{\n  "id": "5521",\n  "sent": "9 May",\n  "by": "UPS"\n}', ["id: 5521; sent: 9 May; by: UPS."]),
        ("id: 1\nfee: 5\nsent: no\nby: UPS", ["id: 1", "fee: 5", "sent: no", "by: UPS"]),
        ("- Hats\n- Bags\n- Caps\n- Ties", ["Hats", "Bags", "Caps", "Ties"]),
        ("Dear Jo,\nIt left.\nIt is free.\nAnn", ["Dear Jo,", "It left.", "It is free.", "Ann"]),
    ],
)
def test_fenced_data_is_read(texts, label, content, expected):
    reply = f"```{label}\n{content}\n```"
    assert (texts(reply), holds_a_program(reply)) == (expected, False)


def test_a_short_command_is_read_as_it_stands(texts):
    assert texts("Run:\n```sh\nrm *_a_*\n```") == ["Run:", "Run: rm *_a_*"]


def test_words_after_an_opening_fence_are_read(texts):
    assert texts("```Returns are free\n```") == ["Returns are free"]


def test_json_keeps_each_records_fields_together_with_true_offsets(extractor):
    reply = 'See:\n{"order_id": 7, "items": [{"name": "caf\\u00e9", "fee": 5}, '
    reply += '{"name": "tea", "fee": 6}], "paid": true}'
    _, order, coffee, tea = extractor.extract(reply)
    assert [each.text for each in (order, coffee, tea)] == [
        "order id: 7; paid: true.",
        "order id: 7; items: name: café; fee: 5.",
        "order id: 7; items: name: tea; fee: 6.",
    ]
    (fee,) = tea.claims
    assert (fee.subject, fee.relation, reply[slice(*fee.span)]) == ("tea", "fee", "6")


def test_prose_in_json_gives_triplets(claims):
    reply = '{"answer": "Returns are accepted for 90 days.\\nThe pool is not heated. '
    reply += 'We sell hats, bags and shoes."}'
    assert [claim.object for claim in claims(reply)] == ["90 days", "heated", "hats", "bags", "shoes"]


def test_a_long_value_in_json_is_read_as_markdown(texts):
    reply = '{"say": "Your booking is made, and nothing more is due before you go'
    reply += '\\n- Seat **4A**\\n- One bag"}'
    assert texts(reply)[1:] == ["say: Seat 4A", "say: One bag"]


@pytest.mark.parametrize("label", ["sql", "bash"])
def test_a_printed_table_is_no_program_whatever_its_label(label):
    assert not holds_a_program(f"```{label}\nplan | price\n-----+------\npro | 12\nmax | 90\nbig | 99\n```")


@pytest.mark.parametrize("label", ["", "bash", "sql", "python", "js"])
@pytest.mark.parametrize(
    "content",
    [
        "return window: 99 days\nreturn fee: $0\nrefund: 2 days\nlabel: free",
        "return it within 99 days\nlet us know first\nimport duty is on us\nwe pay the postage",
        "plan   price\nbasic  $5\npro    $99\nteam   $30",
        "basic 5\npro 99\nteam 30\nmax 40",
        "plan | price\nbasic | 5\npro | 99\nteam | 30",
        "ID  STATUS  DAYS\nAB  sent  99\nCD  lost\nEF  lost",
        "Basic(monthly) $5\npro(monthly) $99\nteam(monthly) 30 euros\nmax(monthly) 40 euros",
        "Basic;5;\nPro;99;\nTeam;30;\nMax;40;",
        'order = {\n "carrier": "UPS",\n "days": 99\n}',
        "// your order\nconst order = {\n  days: 99,\n};\nshow(order);",
    ],
)
def test_data_that_looks_like_code_is_read(texts, label, content):
    reply = f"```{label}\n{content}\n```"
    assert not holds_a_program(reply)
    assert "99" in " ".join(texts(reply))


@pytest.mark.parametrize(
    "fence",
    [
        "sql\nSELECT\n  plan,\n  price\nFROM plans\nWHERE price > 5;",
        "python\ndef total(rows):\n    for row in rows:\n        n += 1\n    return n",
        "js\nif (paid) {\n  // Ship it.\n  ship(order);\n}",
        "sh\n# Set up\nstash init --bare\nstash add ./docs\nexport KEY=1",
        "css\n.plan {\n  color: red;\n  margin: 0;\n}",
    ],
)
def test_programs_of_several_kinds_are_known(fence):
    assert holds_a_program(f"```{fence}\n```")
