"""The readable form of each benchmark."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from claimwatch.evaluate.output import say, show_table

if TYPE_CHECKING:
    from claimwatch.bench.kafka import Delivery
    from claimwatch.bench.scaling import Scaling
    from claimwatch.bench.speed import Speed

_RECIPES = {"transformers": "on transformers", "optimum_int8": "on optimum's int8 export"}
_RUNS = "median (lowest to highest run)"


def show_speed(speed: "Speed") -> None:
    statuses = ", ".join(f"{count} {status}" for status, count in speed.statuses.items())
    events = f"{speed.events} {'event' if speed.events == 1 else 'events'}"
    say(f"{events} ({statuses}), {speed.triplets} triplets, {speed.tokens} tokens read past any screen")
    say()
    show_table(("figure", _RUNS), _speed_rows(speed))
    total = sum(speed.stage_core_seconds_per_event.values())
    stages = speed.stage_core_seconds_per_event.items()
    show_table(
        ("stage", "core-ms an event", "share"),
        ((stage, f"{1000 * seconds:.1f}", f"{seconds / total:.0%}") for stage, seconds in stages),
    )
    if speed.baselines:
        rows = (
            (
                _RECIPES[recipe],
                f"{baseline.events} / {baseline.triplets}",
                f"{baseline.core_seconds_per_event:.3f}",
                f"{baseline.our_core_seconds_per_event:.3f}",
                f"{baseline.speedup:.1f}",
            )
            for recipe, baseline in speed.baselines.items()
        )
        show_table(("tutorial recipe", "events / triplets", "core-s an event", "ours", "times faster"), rows)


def show_scaling(scaling: "Scaling") -> None:
    cores = f"{scaling.two_cores:.2f}" if scaling.two_cores else "needs two cores"
    rows = [
        (f"two cores against one, throughput on {scaling.events} events", cores),
        ("ten times the context, time", f"{scaling.ten_times_context:.2f}"),
        ("ten times the reply, time", f"{scaling.ten_times_reply:.2f}"),
    ]
    say()
    show_table(("ratio", _RUNS), rows)


def show_delivery(delivery: "Delivery") -> None:
    pace = f"at {delivery.rate:g} a second" if delivery.rate else "all at once"
    say(f"{delivery.events} events through Kafka, sent {pace}, in {delivery.seconds:.1f} s")
    say()
    rows = [
        ("events a second", f"{delivery.events_per_second:.2f}"),
        ("event to verdict, p50 / p95 / p99, ms", str(delivery.latency_seconds)),
    ]
    show_table(("figure", "value"), rows)


def _speed_rows(speed: "Speed") -> Iterator[tuple[str, str]]:
    yield "events a second", f"{speed.events_per_second:.2f}"
    yield "events a core-second", f"{speed.events_per_core_second:.2f}"
    yield "triplets a second", f"{speed.triplets_per_second:.1f}"
    yield "triplets a core-second", f"{speed.triplets_per_core_second:.1f}"
    if "screen" in speed.stage_core_seconds_per_event:
        yield (
            "statements that reach the large model",
            f"{speed.statements_past_the_screen / speed.statements:.0%}",
        )
    yield "time of an event, p50 / p95 / p99, ms", str(speed.latency_seconds)
    if speed.peak_memory_bytes:
        yield "peak memory, MB", f"{speed.peak_memory_bytes / 1e6:.0f}"
    if inference := speed.inference:
        yield "inference, tokens a core-second", f"{inference.tokens_per_core_second:.0f}"
        yield "bare int8 matrix multiplication, Gop a core-second", f"{inference.product_rate / 1e9:.0f}"
        yield "inference's share of that rate", f"{inference.share:.0%}"
