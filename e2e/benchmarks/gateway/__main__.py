"""Measures the gateway against a bare echo server and against itself, and prints a Markdown table."""

import argparse
import resource

from benchmarks.gateway import measures
from harness.control_plane import ControlPlane

PARTS = {
    "baseline": measures.against_baseline,
    "scale": measures.scale,
    "replicas": measures.replicas,
    "fairness": measures.fairness,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gateway", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    parts = parser.parse_args().only or PARTS
    # A thousand connections pass the usual soft limit.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print("| Measure | Target | Result | Stored statuses' age | Met |\n|---|---|---|---|---|", flush=True)
    for part in parts:
        with ControlPlane(crds=["trainyard"]) as plane:
            for row in PARTS[part](plane):
                cells = [row.measure, row.target, row.result, row.ages, "yes" if row.met else "**no**"]
                print(f"| {' | '.join(cells)} |", flush=True)


main()
