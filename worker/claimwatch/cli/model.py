"""`claimwatch model`: build models ahead of time, and see what is built."""

import logging
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from claimwatch.cli.options import with_settings
from claimwatch.core.errors import UsageError
from claimwatch.settings.cache import CacheSettings
from claimwatch.settings.extraction import ExtractionSettings
from claimwatch.settings.model import ModelSettings, Precision

if TYPE_CHECKING:
    from claimwatch.nli.manifest import Manifest

command = typer.Typer(help="Build NLI models ahead of time, and list them.", no_args_is_help=True)


@command.command("build")
@with_settings
def build(
    settings: ModelSettings,
    extraction: ExtractionSettings,
    output: Annotated[
        Path | None, typer.Option(help="Also copy the build to this new folder, which --model then takes.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Build again, even if it is cached.")] = False,
    parser: Annotated[bool, typer.Option(help="Also fetch the spaCy pipeline into the cache.")] = True,
) -> None:
    """Download, build and test a model, so that later starts need no network.

    A build runs on any CPU. One for a GPU (--device cuda) can be made on a machine that has none.
    """
    from claimwatch.extract.pipeline import load_pipeline
    from claimwatch.nli.model import Model, built_folder, choose_target, source_of
    from claimwatch.nli.sources import MULTILINGUAL_VERIFIER
    from claimwatch.nli.store import ensure_built

    if built_folder(settings.model):
        raise UsageError(f"{settings.model} is a built model already; give --model the name or the weights")
    if output and output.exists() and (output.is_file() or any(output.iterdir())):
        raise UsageError(f"{output} is not an empty folder; give --output a new one")
    precision: Precision
    if settings.device == "cuda" and settings.precision != "int8":
        precision = "fp16" if settings.precision == "auto" else settings.precision
    else:
        precision = choose_target(settings)[1]
    logging.basicConfig(format="%(message)s")
    logging.getLogger("claimwatch.nli").setLevel(logging.INFO)

    folders = []
    screen = None if output else settings.screen
    foreign = MULTILINGUAL_VERIFIER if settings.multilingual else None
    for name in dict.fromkeys(filter(None, (settings.model, screen, foreign))):
        folders.append(ensure_built(source_of(name, settings), precision, settings, force=force))
        model = Model(folders[-1], "cpu", settings)
        model.self_check()
        print(f"{model.name}: {_agreement(model.manifest)}, in {folders[-1]}")
    if parser:
        load_pipeline(extraction)
    if output:
        try:
            shutil.copytree(folders[0], output, dirs_exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot copy the build to {output}: {error}; change --output") from None
        print(f"Copied {settings.model} to {output}")


@command.command("list")
@with_settings
def list_models(settings: CacheSettings) -> None:
    """Show the models that have a short name, and the builds in the cache."""
    from claimwatch.nli.sources import find_source, model_names
    from claimwatch.nli.store import cached_builds

    print("Names for --model:")
    for source in map(find_source, model_names()):
        print(f"  {source.name:<23}{source.repository}{' with an adapter' if source.adapter else ''}")
    builds = cached_builds(settings.cache_dir)
    print(f"\nBuilt in {settings.cache_dir / 'models'}:")
    for folder, manifest in builds.items():
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        print(
            f"  {folder.name:<36} {megabytes:5.0f} MB  {_agreement(manifest) if manifest else 'unreadable'}"
        )
    if not builds:
        print("  nothing yet; run `claimwatch model build`")


def _agreement(manifest: "Manifest") -> str:
    agreement = manifest.agreement
    if not agreement:
        return "full precision"
    kept = f" ({len(manifest.fp32_matmuls)} matmuls kept in fp32)" if manifest.fp32_matmuls else ""
    return f"agrees with fp32 on {agreement.equal} of {agreement.labels} labels{kept}"
