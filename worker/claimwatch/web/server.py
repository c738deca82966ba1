"""The HTTP server, and the parts of a running service that it shows. It knows nothing of Kafka."""

import errno
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from claimwatch.errors import ServerError
from claimwatch.metrics import Metrics
from claimwatch.scheduler import Checking, Scheduler, VerdictListener
from claimwatch.settings.service import ServiceSettings
from claimwatch.threads import WorkThread
from claimwatch.web.access import guard_api, guard_page
from claimwatch.web.check import check_handler
from claimwatch.web.health import Health
from claimwatch.web.openapi import openapi_handler
from claimwatch.web.recent import RecentFlagged

log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 10


class Service:
    """What the routes and the stream share. The server answers probes while the model is still loading."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.metrics = Metrics(settings.metric_label_limit)
        self.health = Health()
        self.verdict_listeners: list[VerdictListener] = []
        self.scheduler: Scheduler | None = None
        """None until `load` returns."""
        self.url = ""
        self.health.not_ready("model", "the model is not loaded")
        self.metrics.healthy.set_function(lambda: not self.health.liveness_problems())
        self.metrics.ready.set_function(lambda: not self.health.readiness_problems())

    async def load(self, make_checker: Callable[[], Checking]) -> Scheduler:
        """Make the checker off the event loop, and start scheduling checks."""
        loader = WorkThread("loader")
        loading = loader.run(make_checker)
        loader.retire()
        checker = await loading
        self.scheduler = Scheduler(checker, self.settings, self.metrics)
        self.scheduler.verdict_listeners = self.verdict_listeners
        self.scheduler.broken.add_done_callback(
            lambda _: self.health.not_ready("model", "the model is broken")
        )
        self.health.ready("model")
        log.info(
            "model loaded", extra={"model": checker.model_name, "device": checker.device, "url": self.url}
        )
        return self.scheduler


def build_app(service: Service) -> web.Application:
    """Every route is listed here."""
    app = web.Application()
    app.router.add_get("/metrics", make_aiohttp_handler(service.metrics.registry))
    app.router.add_get("/healthz", _probe(service.health.liveness_problems))
    app.router.add_get("/readyz", _probe(service.health.readiness_problems))
    settings = service.settings
    app.router.add_post("/v1/check", guard_api(check_handler(lambda: service.scheduler), settings))
    app.router.add_get("/openapi.json", openapi_handler(settings))
    if settings.recent_flagged:
        recent = RecentFlagged(settings.recent_flagged)
        service.verdict_listeners.append(recent.remember)
        app.router.add_get("/flagged", guard_page(recent.show, settings))
    return app


@asynccontextmanager
async def serving(settings: ServiceSettings) -> AsyncIterator[Service]:
    """Listen for HTTP, or raise `ServerError`. On leaving, requests in progress get time to finish."""
    service = Service(settings)
    runner = web.AppRunner(
        build_app(service), access_log=None, handler_cancellation=True, shutdown_timeout=_SHUTDOWN_SECONDS
    )
    await runner.setup()
    try:
        service.url = await _listen(runner, settings.http_host, settings.http_port)
        yield service
    finally:
        await runner.cleanup()
        if service.scheduler:
            service.scheduler.close()


async def _listen(runner: web.AppRunner, host: str, port: int) -> str:
    try:
        await web.TCPSite(runner, host, port).start()
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise ServerError(
                f"port {port} on {host} is taken; free it, or choose another --http-port"
            ) from None
        raise ServerError(
            f"cannot listen on {host}:{port}: {error}; check --http-host and --http-port"
        ) from None
    return f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"


def _probe(find_problems: Callable[[], list[str]]) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def answer(_: web.Request) -> web.Response:
        problems = find_problems()
        return web.json_response({"ok": not problems, "problems": problems}, status=503 if problems else 200)

    return answer
