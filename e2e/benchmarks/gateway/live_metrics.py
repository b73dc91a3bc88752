"""The rows about remote write."""

import math
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.gateway.curves import MANY, fill
from benchmarks.gateway.fleet import Ages, Fleet
from benchmarks.gateway.load import Baseline, Outcome, post
from benchmarks.gateway.measures import INTERVAL, REVIEWS, WRITES, Row, gateway, in_turns, latency_row, refusals
from benchmarks.vitals import memory_limit
from harness import memory, wait
from harness.control_plane import ControlPlane
from harness.remote_write import Prometheus
from harness.servers import Gateway

SAMPLES_PER_REPORT = 8
"""The progress, the ETA, the report's time and five metrics."""
RATE_BESIDE_PROMETHEUS = 5000
"""Reports per second. Two cores can't also take in the samples of many more."""
FIRST_REVIEWS = 300
"""Per second. An API server that shares two cores with the load doesn't keep up with 1,000."""
REVIEW_ALL_ONCE = {"qps": 2, "burst": MANY}
"""Only a reviewed token's reports are sent. The burst is spent on the first reviews, and little is saved meanwhile."""


def remote_write_cost(plane: ControlPlane) -> Iterator[Row]:
    fleet = Fleet(plane, 1)
    fleet.grow_to(MANY)
    with gateway(plane, tokenReview=REVIEW_ALL_ONCE) as ours:
        without = _settled_cost(fleet, ours)[0]
    with (
        Prometheus(plane) as prometheus,
        gateway(plane, tokenReview=REVIEW_ALL_ONCE, remoteWrite={"url": prometheus.write_url}) as ours,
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
    _review_every_token(fleet, ours)
    post(fleet, [ours], RATE_BESIDE_PROMETHEUS, a_round, 1000)
    before = samples()
    return post(fleet, [ours], RATE_BESIDE_PROMETHEUS, 2 * a_round, 1000), samples() - before


def _review_every_token(fleet: Fleet, ours: Gateway) -> None:
    post(fleet, [ours], FIRST_REVIEWS, MANY / FIRST_REVIEWS, 1000)


def dead_receiver(plane: ControlPlane) -> Iterator[Row]:
    fleet, baseline = Fleet(plane, 1), Baseline(plane)
    fleet.grow_to(MANY)
    with (
        Prometheus(plane) as prometheus,
        gateway(plane, tokenReview=REVIEW_ALL_ONCE, remoteWrite={"url": prometheus.write_url}) as ours,
    ):
        _review_every_token(fleet, ours)
        prometheus.process.send(signal.SIGSTOP)
        filling = fill(fleet, ours)
        settled = memory.peak_bytes(ours.process.pid)
        filled = fill(fleet, ours)
        peak = memory.peak_bytes(ours.process.pid)
        waiting = ours.metrics().total("trainyard_gateway_remote_write_unsent_jobs")
        measured, bare = in_turns(ours, baseline, lambda server: post(fleet, server, 100 * WRITES[0], 2, 1000))
        ages = str(fleet.ages())
    if waiting < 0.95 * MANY:
        raise RuntimeError(f"only {waiting:,.0f} jobs waited for the receiver, so the figures mean nothing")
    total, limit = filling + filled + measured, memory_limit("gateway")
    yield Row(
        f"Peak memory at {MANY:,} jobs with curves, while the remote write receiver hangs",
        f"no more than 5% of growth once the curves are full; within the chart's {limit >> 20:,} MiB",
        f"{peak / settled - 1:+.1%} over {filled.answers.total():,} more reports; {peak / memory.MIB:.0f} MiB",
        ages,
        peak <= 1.05 * settled and peak <= limit,
    )
    yield latency_row("p99 latency meanwhile", measured, bare, total, ages)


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
