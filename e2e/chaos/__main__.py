"""Puts jobs through their lives while servers are killed and frozen, and then checks what was stored."""

import argparse
import random
import sys
from pathlib import Path

from chaos.run import run


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    parser.add_argument(
        "--seed", type=int, default=random.randrange(10**6), help="fixes the jobs' lives and the faults"
    )
    parser.add_argument("--jobs", type=int, default=500, help="default: 500")
    parser.add_argument("--rounds", type=int, default=3, help="how often each kind of fault strikes; default: 3")
    parser.add_argument("--logs", type=Path, help="a folder for the servers' logs")
    arguments = parser.parse_args()
    if arguments.jobs < 10 or arguments.rounds < 0:
        parser.error("use 10 or more --jobs, and 0 or more --rounds")
    violations = run(arguments.seed, arguments.jobs, arguments.rounds, arguments.logs)
    print("\n".join([*violations, f"seed {arguments.seed}: {len(violations)} violations"]))
    return 1 if violations else 0


sys.exit(main())
