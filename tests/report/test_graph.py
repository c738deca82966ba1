from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from claimwatch.report.graph import build_forest
from claimwatch.report.layout import lay_out
from claimwatch.report.lettering import text_width, wrap
from tests.report.replies import triplet

NAMES = st.sampled_from(["a", "the a", "b", "c", "a is b", "is b", "", " ", "long words " * 20, "字" * 40])
TRIPLETS = st.lists(
    st.builds(
        triplet,
        st.none() | NAMES,
        st.none() | NAMES,
        st.none() | NAMES,
        st.sampled_from(["supported", "contradicted"]),
    ),
    max_size=25,
)


def outline(*triplets):
    def of(node):
        return (
            (node.name, [(edge.relation, of(edge.target)) for edge in node.edges])
            if node.edges
            else node.name
        )

    return [of(root) for root in build_forest([triplet(*parts) for parts in triplets])]


def test_one_subject_is_one_node_whatever_its_case_and_article():
    assert outline(("The tent", "has", "doors"), ("It", "is", "red"), ("tent", "weighs", "2 kg")) == [
        ("The tent", [("has", "doors"), ("weighs", "2 kg")]),
        ("It", [("is", "red")]),
    ]


def test_an_object_that_is_spoken_of_next_carries_the_graph_on():
    assert outline(("We", "email", "a link"), ("The link", "lasts", "a day")) == [
        ("We", [("email", ("a link", [("lasts", "a day")]))])
    ]


def test_a_qualifier_or_a_condition_hangs_from_the_fact_that_it_limits():
    assert outline(
        ("You", "can return", "items"),
        ("You", "can return items within", "30 days"),
        ("You can return items", "if", "they are unworn"),
    ) == [("You", [("can return", ("items", [("within", "30 days"), ("if", "they are unworn")]))])]


def test_another_subjects_qualifier_does_not():
    assert outline(("Members", "return", "items"), ("Guests", "return items within", "a week")) == [
        ("Members", [("return", "items")]),
        ("Guests", [("return items within", "a week")]),
    ]


def test_a_cycle_repeats_its_first_entity():
    assert outline(("A1", "owns", "B1"), ("B1", "owns", "A1")) == [
        ("A1", [("owns", ("B1", [("owns", "A1")]))])
    ]


@given(TRIPLETS)
def test_each_triplet_is_one_edge_and_boxes_stay_apart_and_on_the_canvas(triplets):
    drawing = lay_out(build_forest(triplets))

    assert sorted(arrow.edge.number for arrow in drawing.arrows) == list(range(1, len(triplets) + 1))
    for box in drawing.boxes:
        assert 0 <= box.x < box.x + box.width <= drawing.width
        assert 0 <= box.y < box.y + box.height <= drawing.height
    for one, other in combinations(drawing.boxes, 2):
        side_by_side = one.x + one.width <= other.x or other.x + other.width <= one.x
        assert side_by_side or one.y + one.height <= other.y or other.y + other.height <= one.y


@given(st.text("aW字 \n", max_size=60))
def test_wrapping_keeps_to_the_width_and_says_when_it_cuts(text):
    lines = wrap(text, 80, 14, most_lines=3)
    kept, whole = "".join("".join(lines).split()), "".join(text.split())

    assert len(lines) <= 3
    assert all(text_width(line, 14) <= 80 for line in lines)
    assert kept == whole or (kept.endswith("…") and whole.startswith(kept[:-1]))
