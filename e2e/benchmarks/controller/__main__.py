"""Measures the controller against a bare client and against itself, and prints a Markdown table."""

import argparse
from collections.abc import Callable, Iterator

from benchmarks import vitals
from benchmarks.controller import growth, measures, noise, quiet, shapes
from benchmarks.controller.stage import fresh
from benchmarks.table import print_table

MIB = 1 << 20
LEAST_GROWTH = MIB // 2
"""Less than this says more about the allocator's spare pages than about the job."""
Row = tuple[str, str, str, bool]
"""The measure, its target, the result, and whether that meets the target."""


def throughput(scale: float) -> Iterator[Row]:
    count = int(2000 * scale)
    ours = measures.backlog(count)
    drain, bare = ours.drain, measures.bare_backlog(count, ours.writes)
    ratio, cpu = drain.seconds / bare.seconds, drain.control_plane_cpu / bare.control_plane_cpu
    yield (
        f"Time until {count:,} waiting jobs all have JobSets",
        "at most 1.25 times the baseline",
        f"{ratio:.2f} times ({drain.seconds:.1f} s and {bare.seconds:.1f} s); {cpu:.2f} times the control plane's CPU",
        ratio <= 1.25,
    )


def requests(scale: float) -> Iterator[Row]:
    count = max(int(10 * scale), 2)
    seen = measures.requests_per_job(count)
    yield (
        "API requests per job, from creation to Complete",
        "3 creates, no reads, one status write per visible change, at most 2 Events",
        f"{seen.creates} creates, {seen.reads} reads, {seen.status_writes / count:.1f} status writes for "
        f"{seen.visible_changes / count:.1f} changes, {seen.events} Events, {seen.other} others",
        (seen.creates, seen.reads, seen.other, seen.status_writes) == (3, 0, 0, seen.visible_changes)
        and seen.events <= 2,
    )


def size(scale: float) -> Iterator[Row]:
    few, half, many = (int(count * scale) for count in (1000, 5000, 10_000))
    idle, small, fleet = measures.idle(half), measures.backlog(few), measures.fleet(many, half)
    yield (
        f"Writes on a restart with {many:,} settled jobs",
        "0",
        f"{fleet.restart_writes}; ready after {fleet.restart_seconds:.1f} s",
        fleet.restart_writes == 0,
    )
    yield f"Requests for {half:,} progress reports", "0", str(fleet.report_requests), fleet.report_requests == 0
    yield "Memory when idle", "under 25 MiB", f"{idle.memory / MIB:.1f} MiB", idle.memory < 25 * MIB
    per_job = (fleet.memory - idle.memory) / many / 1024
    yield (
        f"Memory per job at {many:,} jobs",
        "under 12 KiB",
        f"{per_job:.1f} KiB, and {idle.memory_per_pod / 1024:.1f} KiB more for each pod",
        per_job < 12,
    )
    growth = (idle.memory_among_strangers - idle.memory) / MIB
    yield (
        f"Memory with {half:,} each of unrelated ConfigMaps, Secrets and pods",
        "unchanged (within 1 MiB)",
        f"{growth:+.1f} MiB",
        growth < 1,
    )
    ratio = fleet.cpu_per_job / small.cpu_per_job
    yield (
        f"CPU per job, from {few:,} to {many:,} jobs",
        "within 1.5 times",
        f"{ratio:.2f} times ({small.cpu_per_job * 1000:.2f} ms to {fleet.cpu_per_job * 1000:.2f} ms)",
        ratio <= 1.5,
    )
    quiet, busy = fleet.quiet, fleet.busy
    slowdown = busy.bare / quiet.bare
    ratio = busy.controller / quiet.controller / slowdown
    yield (
        f"A new job's wait for its JobSet while {half:,} others report",
        "within twice the idle time, beyond the API server's slowdown",
        f"{ratio:.2f} times ({quiet.controller * 1000:.0f} ms to {busy.controller * 1000:.0f} ms, "
        f"while the baseline took {slowdown:.2f} times as long)",
        ratio <= 2,
    )


def neighbour(scale: float) -> Iterator[Row]:
    blocked = int(2000 * scale)
    seen = noise.beside(blocked, rounds=max(int(30 * scale), 5))
    for step in quiet.STEPS:
        idle = seen.idle[step]
        loads = {"As they arrive": seen.arriving[step], "With the worst manifests": seen.loaded[step]}
        results = (
            f"{load}: {waits.ratio(idle):.2f} times ({_milliseconds(waits)}, "
            f"while the baseline took {waits.slowdown(idle):.2f} times as long)"
            for load, waits in loads.items()
        )
        yield (
            f"A namespace's {step} beside another's {blocked:,} blocked jobs",
            "within twice the idle time, beyond the API server's slowdown, or under a second",
            ". ".join([f"Idle: {_milliseconds(idle)}", *results]),
            all(waits.ratio(idle) <= 2 or waits.median < 1 for waits in loads.values()),
        )
    yield (
        "The worst manifests that were admitted meanwhile",
        "all, within the webhooks' timeout",
        f"{sum(seen.admitted)} of {len(seen.admitted)}",
        all(seen.admitted),
    )
    yield "Peak memory and probes meanwhile", vitals.TARGET, str(seen.vitals), seen.vitals.met


def _milliseconds(waits: quiet.Waits) -> str:
    return f"{waits.median * 1000:,.0f} ms, and {max(waits.ours) * 1000:,.0f} ms at worst of {len(waits.ours)}"


def linear(_scale: float) -> Iterator[Row]:
    with fresh() as stage:
        for sizes, shape in shapes.DIRECTIONS.items():
            costs = growth.costs(stage, shape)
            cpu, peaks = [cost.cpu_seconds for cost in costs], [cost.peak_growth for cost in costs]
            floored = [max(peak, LEAST_GROWTH) for peak in peaks]
            yield (
                f"CPU per admission and peak memory with {sizes}",
                "the last at most 150 times the first, and 15 times the second",
                f"{cpu[2] / cpu[0]:.1f} and {cpu[2] / cpu[1]:.1f} times "
                f"({', '.join(f'{seconds * 1000:.2f}' for seconds in cpu)} ms); "
                f"{', '.join(f'{peak / MIB:+.1f}' for peak in peaks)} MiB",
                all(last <= 150 * first and last <= 15 * second for first, second, last in (cpu, floored)),
            )


PARTS: dict[str, Callable[[float], Iterator[Row]]] = {
    part.__name__: part for part in (throughput, requests, size, neighbour, linear)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.controller", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every number of jobs; default: 1")
    arguments = parser.parse_args()
    if not 0.01 <= arguments.scale <= 10:
        parser.error("--scale must be from 0.01 to 10")
    rows = (row for part in arguments.only or PARTS for row in PARTS[part](arguments.scale))
    print_table(["Measure", "Result", "Target"], (([name, result, target], met) for name, target, result, met in rows))


main()
