"""The rows about stored curves and remote write."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import yaml

from benchmarks.gateway.fleet import Ages, Fleet
from benchmarks.gateway.load import Outcome, post
from benchmarks.gateway.measures import INTERVAL, REVIEWS, WRITES, Row, gateway, refusals
from harness import memory, project, wait
from harness.control_plane import ControlPlane
from harness.remote_write import Prometheus
from harness.servers import Gateway

MANY = 100_000
SAMPLES_PER_REPORT = 8
"""The progress, the ETA, the report's time and five metrics."""
RATE_BESIDE_PROMETHEUS = 5000
"""Reports per second. Two cores can't also take in the samples of many more."""
FIRST_REVIEWS = 300
"""Per second. An API server that shares two cores with the load doesn't keep up with 1,000."""
FILLING_ROUNDS = 30
"""A job's share of the memory for curves is full after some 25 reports."""


def peak_memory(plane: ControlPlane) -> Iterator[Row]:
    fleet = Fleet(plane, 1)
    with gateway(plane) as ours:
        idle = post(fleet, [ours], 1000, 2, 1000).resident_bytes
    fleet.grow_to(MANY)
    with gateway(plane) as ours:
        # Each token's signature is checked once, here.
        post(fleet, [ours], 5000, MANY / 5000, 1000)
        full = post(fleet, [ours], MANY / INTERVAL, FILLING_ROUNDS * INTERVAL, 1000)
        of_curves, peak = ours.metrics().total("trainyard_gateway_history_bytes"), memory.peak_bytes(ours.process.pid)
        ages = str(fleet.ages())
    per_job, limit = (peak - idle) / MANY / 1024, _memory_limit()
    yield Row(
        f"Peak memory at {MANY:,} jobs, with each one's share for curves used up",
        f"under 8 KiB per job; within the chart's {limit >> 20:,} MiB",
        f"{per_job:.2f} KiB per job; {peak / 2**20:.0f} MiB, of which curves have {of_curves / 2**20:.0f}"
        f"{refusals(full)}",
        ages,
        per_job < 8 and peak <= limit and not full.refused,
    )


def remote_write_cost(plane: ControlPlane) -> Iterator[Row]:
    fleet = Fleet(plane, 1)
    fleet.grow_to(MANY)
    # Only a reviewed token's reports are sent. The burst is spent on the first reviews, and little is saved meanwhile.
    reviews = {"qps": 2, "burst": MANY}
    with gateway(plane, tokenReview=reviews) as ours:
        without = _settled_cost(fleet, ours)[0]
    with (
        Prometheus(plane) as prometheus,
        gateway(plane, tokenReview=reviews, remoteWrite={"url": prometheus.write_url}) as ours,
    ):
        sending, samples = _settled_cost(fleet, ours)
    if problems := refusals(without, sending):
        raise RuntimeError(f"the costs mean nothing{problems}")
    ratio = sending.cpu_micros_per_report / without.cpu_micros_per_report
    delivered = samples / SAMPLES_PER_REPORT / sending.answers["200"]
    yield Row(
        f"CPU per report with remote write, at {MANY:,} jobs and {RATE_BESIDE_PROMETHEUS:,} reports a second",
        "at most 1.5 times that without",
        f"{ratio:.2f} times ({without.cpu_micros_per_report:.1f} µs to {sending.cpu_micros_per_report:.1f} µs), "
        f"with {delivered:.0%} of the samples delivered",
        str(fleet.ages()),
        ratio <= 1.5 and delivered >= 0.95,
    )


def _settled_cost(fleet: Fleet, ours: Gateway) -> tuple[Outcome, float]:
    """Two rounds of reports, after one for the reviews and one more. Also how many samples were delivered meanwhile."""

    def samples() -> float:
        return ours.metrics().total("trainyard_gateway_remote_write_samples_total")

    a_round = MANY / RATE_BESIDE_PROMETHEUS
    post(fleet, [ours], FIRST_REVIEWS, MANY / FIRST_REVIEWS, 1000)
    post(fleet, [ours], RATE_BESIDE_PROMETHEUS, a_round, 1000)
    before = samples()
    return post(fleet, [ours], RATE_BESIDE_PROMETHEUS, 2 * a_round, 1000), samples() - before


def _memory_limit() -> int:
    values = yaml.safe_load((project.ROOT / "charts/trainyard/values.yaml").read_text())
    limit = values["gateway"]["resources"]["limits"]["memory"]
    return int(limit[:-2]) << {"Mi": 20, "Gi": 30}[limit[-2:]]


def freshness(plane: ControlPlane) -> Iterator[Row]:
    jobs, readings = 10_000, 10
    # By then each token has had a review, and over half of the jobs have a status, so that its median age is finite.
    settle = max(jobs / REVIEWS[0], 0.56 * jobs / (WRITES[0] * 4 / 5))
    fleet, live = Fleet(plane, 1), Ages([])
    fleet.grow_to(jobs)
    with (
        Prometheus(plane) as prometheus,
        gateway(plane, remoteWrite={"url": prometheus.write_url}) as ours,
        ThreadPoolExecutor(1) as pool,
    ):
        load = pool.submit(post, fleet, [ours], jobs / INTERVAL, settle + 4 * readings, 1000)
        time.sleep(settle)
        wait.until_equal(lambda: prometheus.values("count(trainyard_job_progress_percent)"), [jobs], "the series", 5)
        stored = fleet.ages()
        for _ in range(readings):
            ages = prometheus.values("time() - timestamp(trainyard_job_progress_percent)")
            live += Ages(ages + [math.inf] * (jobs - len(ages)))
            time.sleep(1.7)
        problems = refusals(load.result())
    ratio = stored.median / live.median
    yield Row(
        f"Age of the newest sample in Prometheus, {jobs:,} jobs reporting every {INTERVAL} s",
        "median under 10 s; at least 20 times fresher than the statuses",
        f"{live}; {ratio:.0f} times{problems}",
        str(stored),
        live.median < 10 and 20 <= ratio < math.inf,
    )
