"""The rows of the table. Each compares figures of one run, taken side by side or in alternating turns."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks.gateway.fleet import Ages, Fleet
from benchmarks.gateway.load import Baseline, Outcome, Target, post
from harness import records
from harness.control_plane import ControlPlane
from harness.servers import Gateway

WRITES = (20, 40)
"""The chart's QPS and burst."""
REVIEWS = (50, 100)
INTERVAL = 5
"""The SDK reports at most once in this many seconds."""
TURNS = 5


@dataclass(frozen=True)
class Row:
    measure: str
    target: str
    result: str
    ages: str
    met: bool


def gateway(plane: ControlPlane, qps: int = WRITES[0], burst: int = WRITES[1], **settings: object) -> Gateway:
    """`settings` are keys of `statusServer`. History is on unless they turn it off."""
    reviews = {"qps": REVIEWS[0], "burst": REVIEWS[1]}
    return Gateway(plane, {"statusServer": {"qps": qps, "burst": burst, "tokenReview": reviews, **settings}})


def in_turns(ours: Gateway, baseline: Baseline, load: Callable[[Sequence[Target]], Outcome]) -> tuple[Outcome, Outcome]:
    """The gateway's outcome, and the baseline's."""
    turns = [(load([baseline]), load([ours])) for _ in range(TURNS)]
    bare, measured = (sum(side, Outcome()) for side in zip(*turns, strict=True))
    return measured, bare


def latency_row(measure: str, measured: Outcome, bare: Outcome, total: Outcome, ages: str) -> Row:
    """`total` has every report that must not have been refused."""
    ratio = measured.p99_millis / bare.p99_millis
    return Row(
        measure,
        "at most 3 times the baseline's; none refused",
        f"{ratio:.2f} times ({measured.p99_millis:.2f} ms and {bare.p99_millis:.2f} ms); "
        f"{total.refused} of {total.answers.total():,} refused",
        ages,
        ratio <= 3 and not total.refused,
    )


def against_baseline(plane: ControlPlane) -> Iterator[Row]:
    fleet, baseline = Fleet(plane, 1000), Baseline(plane)
    with gateway(plane) as ours:

        def efficiency(measure: str, least: float, load: Callable[[Sequence[Target]], Outcome]) -> Row:
            measured, bare = in_turns(ours, baseline, load)
            ages = fleet.ages()
            cost, bare_cost = measured.cpu_micros_per_report, bare.cpu_micros_per_report
            result = f"{bare_cost / cost:.0%} ({1e6 / cost:,.0f} and {1e6 / bare_cost:,.0f}){refusals(measured, bare)}"
            return Row(measure, f"at least {least:.0%} of the baseline", result, str(ages), bare_cost / cost >= least)

        audit, start = plane.record(), time.time()
        # Long enough for every token to be reviewed, and half of the jobs to be written.
        post(fleet, [ours], 1000 / INTERVAL, 25, 100)
        yield efficiency(
            "Reports per CPU-second, kept-alive connections, 1,000 jobs",
            0.75,
            lambda server: post(fleet, server, 20_000, 2, 1000),
        )
        yield efficiency(
            "The same with a new TLS connection for each report",
            0.85,
            lambda server: post(fleet, server, 500, 2, 200, reconnect=True),
        )
        measured, bare = in_turns(ours, baseline, lambda server: post(fleet, server, 100 * WRITES[0], 2, 1000))
        ages = fleet.ages()
        yield latency_row("p99 latency at 100 times the write budget", measured, bare, measured, str(ages))

        def spent(resources: Sequence[str], qps: float, burst: float) -> tuple[int, float]:
            """The count, and the highest share of what the budget had allowed up to any moment."""
            requests = [request for request in audit.requests() if request.resource in resources]
            times = sorted(request.received.timestamp() - start for request in requests)
            return len(times), max(count / (burst + qps * at) for count, at in enumerate(times, 1))

        writes, write_share = spent(["trainjobs/status", records.RESOURCE], *WRITES)
        of_records, record_share = spent([records.RESOURCE], WRITES[0] / 5, WRITES[1] / 5)
        reviews, review_share = spent(["tokenreviews"], *REVIEWS)
        yield Row(
            "Requests for statuses and records, those for records alone, and TokenReviews, during the rows above",
            "never above the write budget, a fifth of it, and the review budget",
            f"{writes:,}, {of_records:,} and {reviews:,} in {time.time() - start:.0f} s; "
            f"at most {write_share:.1%}, {record_share:.1%} and {review_share:.1%} of those",
            str(ages),
            max(write_share, record_share, review_share) <= 1,
        )


def replicas(plane: ControlPlane) -> Iterator[Row]:
    jobs, qps = 400, 10
    fleets = [Fleet(plane, jobs), Fleet(plane, jobs)]
    with ExitStack() as stack:
        one, *two = (stack.enter_context(gateway(plane, qps, qps)) for _ in range(3))
        loads = [(fleets[0], [one], jobs), (fleets[1], two, jobs)]
        alone, together = settled_ages(loads, fleets, settle=jobs / qps + 5)
    ratio = alone.median / together.median
    yield Row(
        f"Median age with 2 replicas against 1 ({jobs} jobs, a report per second, {qps} QPS each)",
        "at least 1.7 times fresher",
        f"{ratio:.2f} times",
        f"{together} and {alone}",
        ratio >= 1.7,
    )


def fairness(plane: ControlPlane) -> Iterator[Row]:
    jobs, qps = 50, 5
    undisturbed, disturbed, chatty = Fleet(plane, jobs), Fleet(plane, jobs), Fleet(plane, 1)
    with gateway(plane, qps, qps) as calm, gateway(plane, qps, qps) as busy:
        loads = [(undisturbed, [calm], jobs / INTERVAL), (disturbed, [busy], jobs / INTERVAL), (chatty, [busy], None)]
        without, beside = settled_ages(loads, [undisturbed, disturbed], settle=15)
        posted = busy.metrics().total("trainyard_gateway_requests_total", code="200")
    ratio = beside.median / without.median
    yield Row(
        f"1 job posting flat out beside {jobs} quiet ones ({qps} QPS)",
        "the quiet ones at most twice as old",
        f"{ratio:.2f} times, among {posted:,.0f} reports",
        f"{beside} and {without}",
        ratio <= 2,
    )


def scale(plane: ControlPlane) -> Iterator[Row]:
    few, many = 10_000, 100_000
    fleet = Fleet(plane, 1)
    with gateway(plane) as ours:
        idle = post(fleet, [ours], 1000, 2, 1000).resident_bytes

    def measure(jobs: int, rates: Sequence[float]) -> tuple[list[Outcome], Ages]:
        fleet.grow_to(jobs)
        with gateway(plane, history={"enable": False}) as ours:
            # Each token's signature is checked once, here.
            post(fleet, [ours], 5000, jobs / 5000, 1000)
            return [post(fleet, [ours], rate, 4 * INTERVAL, 1000) for rate in rates], fleet.ages()

    (small, small_fast), small_ages = measure(few, [few / INTERVAL, many / INTERVAL])
    (large,), large_ages = measure(many, [many / INTERVAL])
    costs = [outcome.cpu_micros_per_report for outcome in (small, small_fast, large)]
    ratio, at_equal_rate = costs[2] / costs[0], costs[2] / costs[1]
    per_job = (large.resident_bytes - idle) / many / 1024
    yield Row(
        f"{few:,} and then {many:,} jobs, each reporting every {INTERVAL} s, without history",
        "CPU per report within 1.5 times; under 3 KiB per job",
        f"{ratio:.2f} times ({costs[0]:.1f} µs to {costs[2]:.1f} µs), or {at_equal_rate:.2f} times at the same rate; "
        f"{per_job:.2f} KiB per job, on top of {idle / 2**20:.0f} MiB{refusals(small, small_fast, large)}",
        f"{small_ages}; {large_ages}",
        max(ratio, at_equal_rate) <= 1.5 and per_job < 3,
    )


def settled_ages(
    loads: Sequence[tuple[Fleet, Sequence[Target], float | None]], fleets: Sequence[Fleet], settle: float
) -> list[Ages]:
    """Runs the loads together, and reads the fleets' ages ten times once `settle` seconds have passed."""
    samples, pause = 10, 2
    with ThreadPoolExecutor(len(loads)) as pool:
        running = [pool.submit(post, *load, settle + samples * pause, 8) for load in loads]
        start, ages = time.monotonic() + settle, [Ages([]) for _ in fleets]
        for sample in range(samples):
            time.sleep(max(start + sample * pause - time.monotonic(), 0))
            ages = [earlier + fleet.ages() for earlier, fleet in zip(ages, fleets, strict=True)]
        if problems := refusals(*(load.result() for load in running)):
            raise RuntimeError(f"the ages mean nothing{problems}")
    return ages


def refusals(*outcomes: Outcome) -> str:
    total = sum(outcomes, Outcome())
    return f"; **not all accepted**: {dict(total.answers)}" if total.refused else ""
