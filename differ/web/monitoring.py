"""/healthz and /metrics."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from differ.operations import health
from differ.operations.health import JobHealth, SiteHealth
from differ.state.tallies import changes_in
from differ.web.access import Anyone, GuardedRoute, Viewer
from differ.web.api import shapes
from differ.web.api.answers import json

router = APIRouter(route_class=GuardedRoute, tags=["Monitoring"], generate_unique_id_function=lambda route: route.name)

_OF_JOBS: dict[str, tuple[str, Callable[[JobHealth], float | None]]] = {
    "last_success_timestamp_seconds": (
        "When the last run that completed, with or without errors, ended.",
        lambda job: job.completed.finished_at.timestamp() if job.completed else 0,
    ),
    "last_duration_seconds": (
        "How long the last run took.",
        lambda job: (job.last.finished_at - job.last.started_at).total_seconds() if job.last else None,
    ),
    "last_changes": (
        "The records that a sync's last run inserted, updated or removed.",
        lambda job: changes_in(job.last.counts if job.last else {}) if job.is_sync else None,
    ),
    "held_records": ("A sync's records that wait for approval.", lambda job: job.held if job.listing else None),
    "rejected_records": ("A sync's records that cannot be written.", lambda job: job.rejected if job.is_sync else None),
    "review_records": ("A sync's records that wait for review.", lambda job: job.to_review if job.listing else None),
    "failing": ("1 if a run failed, and its work has not been done since.", lambda job: job.failing),
    "overdue": ("1 if a run is later than overdue_after allows.", lambda job: job.overdue_since is not None),
    "enabled": ("1 if the job is switched on.", lambda job: job.on),
}


@dataclass
class _One(Collector):
    family: GaugeMetricFamily

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield self.family


def _families(site_health: SiteHealth) -> Iterator[GaugeMetricFamily]:
    yield GaugeMetricFamily("differ_servers", "The live servers.", len(site_health.servers))
    yield GaugeMetricFamily("differ_config_problems", "The mistakes in the site's files.", len(site_health.problems))
    for name, (meaning, read) in _OF_JOBS.items():
        # Not `job`, which Prometheus keeps for the name of the scrape.
        family = GaugeMetricFamily(f"differ_job_{name}", meaning, labels=["name"])
        for job in site_health.jobs:
            if (value := read(job)) is not None:
                family.add_metric([job.name], value)
        yield family


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(context: Viewer) -> Response:
    """Gauges for Prometheus. They come from the state, so every server gives the same."""
    parts = []
    for family in _families(await health.of_site(context.runtime)):
        parts.append(generate_latest(_One(family)))
        await asyncio.sleep(0)
    return Response(b"".join(parts), media_type=CONTENT_TYPE_LATEST)


@router.get("/healthz", response_model=shapes.Health, responses={503: {"model": shapes.Health}})
async def healthz(context: Anyone) -> Response:
    """Whether the state answers and a server is alive. It needs no login."""
    healthy = await health.is_healthy(context.runtime)
    return json({"status": "ok" if healthy else "unavailable"}, 200 if healthy else 503)


router.add_api_route("/healthz", healthz, methods=["HEAD"], include_in_schema=False)
