"""The HTTP service on its own, with no Kafka."""

import asyncio
import logging
from collections.abc import Callable

from claimwatch.scheduler import Checking
from claimwatch.settings.service import ServiceSettings
from claimwatch.web.server import Service, serving

log = logging.getLogger(__name__)


async def run_standalone(
    settings: ServiceSettings, make_checker: Callable[[], Checking], *, stop: asyncio.Event
) -> None:
    """Serve until `stop` is set, then answer the checks in hand. A broken model raises `ModelError`."""
    async with serving(settings) as service:
        work = asyncio.create_task(_until_broken(service, make_checker))
        stopped = asyncio.create_task(stop.wait())
        try:
            await asyncio.wait([work, stopped], return_when=asyncio.FIRST_COMPLETED)
        finally:
            work.cancel()
            stopped.cancel()
        if work.done():
            work.result()
    log.info("server stopped")


async def _until_broken(service: Service, make_checker: Callable[[], Checking]) -> None:
    scheduler = await service.load(make_checker)
    log.info("server started", extra={"url": f"{service.url}/v1/check"})
    raise await asyncio.shield(scheduler.broken)
