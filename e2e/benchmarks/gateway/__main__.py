"""Measures the gateway against a bare echo server and against itself, and prints a Markdown table."""

import argparse
import resource
from collections.abc import Iterable, Iterator

from benchmarks.gateway import crowded, curves, live_metrics, measures
from benchmarks.table import Row, print_table
from harness.control_plane import ControlPlane

PARTS = {
    "baseline": measures.against_baseline,
    "scale": measures.scale,
    "memory": curves.peak_memory,
    "remote-write": live_metrics.remote_write_cost,
    "dead-receiver": live_metrics.dead_receiver,
    "freshness": live_metrics.freshness,
    "replicas": measures.replicas,
    "fairness": measures.fairness,
    "crowd": crowded.among_a_crowd,
}


def rows(parts: Iterable[str]) -> Iterator[Row]:
    for part in parts:
        with ControlPlane(crds=["trainyard"]) as plane:
            for row in PARTS[part](plane):
                yield [row.measure, row.result, row.target, row.ages], row.met


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gateway", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    parts = parser.parse_args().only or PARTS
    # A thousand connections pass the usual soft limit.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print_table(["Measure", "Result", "Target", "Stored statuses' age"], rows(parts))


main()
