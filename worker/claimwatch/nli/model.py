"""A loaded model: pairs of text in, probabilities out."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from claimwatch.core.errors import EventError, ModelError, UsageError
from claimwatch.nli.devices import choose_device, open_session
from claimwatch.nli.labels import probabilities
from claimwatch.nli.manifest import GRAPH, MANIFEST, Manifest
from claimwatch.nli.pair_cache import PairCache, pair_key
from claimwatch.nli.reading import Pair, Reading
from claimwatch.nli.runner import BatchRunner, Logits, Runner, logit_error
from claimwatch.nli.sources import MULTILINGUAL_VERIFIER, Source, find_source, model_names
from claimwatch.nli.store import ensure_built
from claimwatch.nli.tokens import EncodedPair, PairTokenizer
from claimwatch.settings.model import Device, ModelSettings, Precision

_GPU_EVENTS = 32
# The self-check allows a few times the error seen at the build: CPUs round differently.
_ERROR_FACTOR, _ERROR_FLOOR = 3, 0.05


class Model:
    """Thread-safe. On a CPU, call `read` from one thread for each core."""

    def __init__(
        self, folder: Path, device: Device, settings: ModelSettings, tokenizer: PairTokenizer | None = None
    ) -> None:
        self.folder = folder
        self.manifest = manifest = Manifest.read(folder)
        self.name = manifest.full_name
        self.device = device
        self.max_tokens = manifest.layout.max_tokens
        self.reads_tokens = manifest.layout.head == "token"
        self.reads_marks = self.reads_tokens and manifest.layout.reads_marks
        self.batch_size = _GPU_EVENTS if device == "cuda" else 1
        self.tokens_read = 0
        """Tokens that `read` has put through the model, without padding or cached pairs."""
        self.reply_tokens_read = 0
        self._counting = Lock()
        self._cache = PairCache(settings.pair_cache)
        session = open_session(folder / GRAPH, device, settings.threads_per_pass)
        self.tokenizer = tokenizer or PairTokenizer(folder)
        self._runner = (
            BatchRunner(session, manifest.layout, settings.batch_tokens)
            if device == "cuda"
            else Runner(session, manifest.layout)
        )

    def read(self, pairs: Sequence[Pair]) -> list[Reading]:
        """A reading for each pair, in order. A pair over `max_tokens` raises an `EventError`."""
        encoded = [self._encode(pair) for pair in pairs]
        labels = self.manifest.layout.labels
        return [
            Reading(
                probabilities(logits, labels),
                own.offsets if self.reads_tokens else ((0, len(pair.hypothesis)),),
            )
            for pair, own, logits in zip(pairs, encoded, self._logits(encoded), strict=True)
        ]

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """The tokens in each text, without special ones."""
        return self.tokenizer.count(texts)

    def cache_stats(self) -> tuple[int, int]:
        """Hits and misses of the pair cache."""
        return self._cache.hits, self._cache.misses

    def self_check(self) -> None:
        """Raise a `ModelError` unless this device gives the answers that fp32 gave at the build."""
        known, agreement = self.manifest.known_answers, self.manifest.agreement
        allowed = _ERROR_FLOOR + (_ERROR_FACTOR * agreement.logit_error if agreement else 0)
        computed = self._runner.logits([self._encode(answer.pair) for answer in known])
        for answer, logits in zip(known, computed, strict=True):
            error = logit_error(logits, np.array(answer.logits, np.float32))
            if error > allowed:
                raise ModelError(
                    f"{self.name} computes wrongly on this {self.device} (logits off by {error:.2f}); "
                    "run `claimwatch model build --force` here, or use --precision fp32"
                )

    def warm_up(self) -> None:
        """On a GPU, run each shape of batch before traffic does. A CPU needs nothing."""
        if isinstance(self._runner, BatchRunner):
            self._runner.warm_up(self._encode(self.manifest.known_answers[0].pair))

    def _encode(self, pair: Pair) -> EncodedPair:
        encoded = self.tokenizer.encode(pair)
        if len(encoded.ids) > self.max_tokens:
            raise EventError(
                "too_many_tokens",
                f"a pair has {len(encoded.ids)} tokens and {self.name} reads {self.max_tokens}; split it",
            )
        return encoded

    def _logits(self, pairs: Sequence[EncodedPair]) -> list[Logits]:
        keys = [pair_key(pair) for pair in pairs]
        known: dict[bytes, Logits] = {}
        new: dict[bytes, EncodedPair] = {}
        for key, pair in zip(keys, pairs, strict=True):
            if self.reads_tokens and not pair.rows:
                known[key] = np.empty((0, len(self.manifest.layout.labels)), np.float32)
            elif (cached := self._cache.get(key)) is not None:
                known[key] = cached
            else:
                new[key] = pair
        for key, logits in zip(new, self._runner.logits(list(new.values())), strict=True):
            known[key] = logits
            self._cache.put(key, logits)
        with self._counting:
            self.tokens_read += sum(len(pair.ids) for pair in new.values())
            self.reply_tokens_read += sum(len(pair.rows) for pair in new.values())
        return [known[key] for key in keys]


def load_model(
    settings: ModelSettings, name: str | None = None, tokenizer: PairTokenizer | None = None
) -> Model:
    """Load `name`, or else `settings.model`, building it on first use, and check that it computes rightly.

    Sharing the `tokenizer` of a model with the same vocabulary saves its memory.
    """
    name = name or settings.model
    folder = built_folder(name)
    if folder:
        device = _device_for(folder, settings)
    else:
        source = source_of(name, settings)
        device, precision = choose_target(settings)
        folder = ensure_built(source, precision, settings)
    model = Model(folder, device, settings, tokenizer)
    model.warm_up()
    model.self_check()
    return model


def source_of(name: str, settings: ModelSettings) -> Source:
    """`--base-weights` belong to `--model`, and not to the multilingual model beside it."""
    is_beside = name == MULTILINGUAL_VERIFIER and name != settings.model
    return find_source(name, None if is_beside else settings.base_weights)


def built_folder(name: str) -> Path | None:
    """The folder, if `name` is the path of a built model."""
    folder = Path(name).expanduser()
    return folder if name not in model_names() and (folder / MANIFEST).is_file() else None


def choose_target(settings: ModelSettings) -> tuple[Device, Precision]:
    """Settle what `auto` means on this machine."""
    if settings.precision == "int8":
        if settings.device == "cuda":
            raise UsageError("an int8 model does not run on CUDA; use an fp16 one, or --device cpu")
        return "cpu", "int8"
    device = choose_device(settings.device)
    if settings.precision == "auto":
        return device, "fp16" if device == "cuda" else "int8"
    return device, settings.precision


def _device_for(folder: Path, settings: ModelSettings) -> Device:
    manifest = Manifest.read(folder)
    if settings.precision not in ("auto", manifest.precision):
        raise UsageError(f"{folder} was built in {manifest.precision}; leave --precision out")
    manifest.verify(folder)
    return choose_target(settings.model_copy(update={"precision": manifest.precision}))[0]
