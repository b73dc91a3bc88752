"""The row about the memory that stored curves take."""

from collections.abc import Iterator

from benchmarks.gateway.fleet import Fleet
from benchmarks.gateway.load import Outcome, post
from benchmarks.gateway.measures import INTERVAL, Row, gateway, refusals
from benchmarks.vitals import memory_limit
from harness import memory
from harness.control_plane import ControlPlane
from harness.servers import Gateway

MANY = 100_000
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
        full = fill(fleet, ours)
        of_curves, peak = ours.metrics().total("trainyard_gateway_history_bytes"), memory.peak_bytes(ours.process.pid)
        ages = str(fleet.ages())
    per_job, limit = (peak - idle) / MANY / 1024, memory_limit("gateway")
    yield Row(
        f"Peak memory at {MANY:,} jobs, with each one's share for curves used up",
        f"under 8 KiB per job; within the chart's {limit >> 20:,} MiB",
        f"{per_job:.2f} KiB per job; {peak / 2**20:.0f} MiB, of which curves have {of_curves / 2**20:.0f}"
        f"{refusals(full)}",
        ages,
        per_job < 8 and peak <= limit and not full.refused,
    )


def fill(fleet: Fleet, ours: Gateway) -> Outcome:
    """Every job reports as often as the SDK may, until its share for curves is used up."""
    return post(fleet, [ours], MANY / INTERVAL, FILLING_ROUNDS * INTERVAL, 1000)
