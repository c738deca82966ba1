"""A loaded model, with any screen before it and the calibrations that turn its findings into scores."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from claimwatch.check.judge.calibration import PLAIN, Calibration, bundled_calibration
from claimwatch.core.errors import ModelError
from claimwatch.events.event import Event
from claimwatch.nli import Model, load_model
from claimwatch.nli.sources import model_names
from claimwatch.settings.checker import CheckerSettings
from claimwatch.settings.policy import for_bot

log = logging.getLogger(__name__)

_SCREENED = "screened-verifier"


@dataclass(frozen=True, slots=True, eq=False)
class Reader:
    model: Model
    calibration: Calibration
    by_bot: Mapping[str, Calibration]
    screen: Model | None = None

    @property
    def name(self) -> str:
        return f"{self.model.name}+{self.screen.name}" if self.screen else self.model.name

    def calibration_for(self, event: Event) -> Calibration:
        return for_bot(self.by_bot, event.labels) or self.calibration


def load_reader(
    settings: CheckerSettings, name: str, calibration_file: Path | None, bot_files: Mapping[str, Path]
) -> Reader:
    """Logs a warning for each of the user's files that should be made again."""
    own = {path: Calibration.load(path) for path in filter(None, [calibration_file, *bot_files.values()])}
    model = load_model(settings, name)
    if model.reads_tokens and not model.reads_marks and name not in model_names():
        log.warning(
            "%s was trained without tool calls and looked-up values, and judges agents poorly; "
            "run `claimwatch train` again",
            name,
        )
    if settings.rule == "any":
        return Reader(model, PLAIN, {})
    screen = _load_screen(settings, model) if name == settings.model else None
    bundled = bundled_calibration(_SCREENED if screen else model.name.partition("@")[0], model.reads_tokens)
    by_bot = {bot: own[path] for bot, path in bot_files.items()}
    reader = Reader(model, own[calibration_file] if calibration_file else bundled, by_bot, screen)
    for path in (path for path, calibration in own.items() if calibration.model != reader.name):
        log.warning("%s was not fitted for %s; run `claimwatch calibrate` again", path, reader.name)
    return reader


def _load_screen(settings: CheckerSettings, model: Model) -> Model | None:
    if not settings.screen or settings.profile != "default":
        return None
    try:
        return load_model(settings, settings.screen, model.tokenizer)
    except ModelError as error:
        raise ModelError(f"{error} (--profile thorough runs without this model)") from None
