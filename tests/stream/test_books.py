"""The ledger, and the search for a record that kills the process."""

from hypothesis import given
from hypothesis import strategies as st

from claimwatch.stream.ledger import Ledger
from claimwatch.stream.suspicion import Suspicion


@given(st.sets(st.integers(0, 200), min_size=1).flatmap(lambda offsets: st.permutations(sorted(offsets))))
def test_the_position_is_the_first_unfinished_record_whatever_the_order_and_the_gaps(order):
    ledger = Ledger(0, 300, Suspicion(), now=0)
    for offset in sorted(order):
        ledger.begin(offset, timestamp=0)
    for done, offset in enumerate(order):
        assert ledger.position == min(order[done:])
        ledger.finish(offset)
    assert ledger.position == max(order) + 1


def test_lag_after_a_quiet_time_is_not_the_length_of_the_quiet():
    ledger = Ledger(0, 1, Suspicion(), now=0)
    ledger.begin(0, timestamp=0)
    assert ledger.lag(now=5) == (1, 5)
    ledger.finish(0)
    assert ledger.lag(now=3600) == (0, 0)
    ledger.end = 4
    assert ledger.lag(now=3601) == (3, 1)


def inherit(last, heir):
    return Suspicion.inherit(last.model_dump_json(), heir, until=50)


def after_deaths_while_trying(*offsets):
    suspicion = Suspicion(owner="first")
    for number, offset in enumerate(offsets):
        suspicion.on_trial = offset
        suspicion = inherit(suspicion, f"heir-{number}")
    return suspicion


def test_one_death_costs_no_speed_and_two_start_trials():
    assert not after_deaths_while_trying(None).needs_trial(7)
    assert after_deaths_while_trying(None, None).needs_trial(7)
    assert not after_deaths_while_trying(None, None).needs_trial(50)


def test_only_two_deaths_on_the_same_record_convict():
    assert after_deaths_while_trying(None, None, 7, 7).is_killer(7)
    assert not after_deaths_while_trying(None, None, 7).is_killer(7)
    assert not after_deaths_while_trying(None, None, 6, 7).is_killer(7)


def test_a_hand_over_or_a_rejoin_is_no_death_and_keeps_what_is_known():
    suspicion = after_deaths_while_trying(None, None, 7)
    suspicion.on_trial = 7
    rejoined = inherit(suspicion, suspicion.owner)
    suspicion.sign_off()
    for heir in (rejoined, inherit(suspicion, "next")):
        assert (heir.deaths, heir.strikes) == (3, 1)


def test_suspicion_ends_once_the_suspects_are_passed():
    suspicion = after_deaths_while_trying(None, None)
    suspicion.passed(50)
    assert inherit(suspicion, "next").deaths == 1


def test_another_programs_metadata_is_ignored():
    assert Suspicion.inherit("reset by hand", "me", until=50) == Suspicion(owner="me")
