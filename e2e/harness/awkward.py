"""A script, arguments and a variable that every shell, template and launcher on the way would like to change."""

import hashlib
import json
from pathlib import Path

from harness.kube import Object

FILE = "my $$ 'trän' $(HOME).py"
TEXT = "$(HOME) $$ $$(HOME) $HOME ${local_rank} `id` \"'\\ %s {0} $é語🙂\nEOM\nEOF\n"
ARGUMENTS = ["--", "--r", "--mca", "a", "b", ":", "", " ", "-x", "*", "no", "0o7", "\x7f\x85\u2028\ufffe", TEXT]
MARK = "received "
PROGRAM = f"""\ufeffimport hashlib, json, os, sys
with open(__file__, "rb") as file:
    digest = hashlib.sha256(file.read()).hexdigest()
seen = {{"file": os.path.basename(__file__), "digest": digest, "args": sys.argv[1:], "text": os.environ.get("TEXT")}}
os.write(1, ({MARK!r} + json.dumps(seen) + "\\n").encode())
r'''{TEXT}'''
"""


def script(folder: Path, then: str = "", size: int = 0) -> Path:
    """With a BOM and CRLF. It prints what it received, and comments that don't compress bring it to `size`."""
    content = (PROGRAM + then + "\n").replace("\n", "\r\n").encode()
    noise = hashlib.shake_128().hexdigest(size)
    comments = "".join(f"# {noise[start : start + 100]}\n" for start in range(0, size, 100)).encode()
    path = folder / FILE
    path.write_bytes(content + comments[: max(size - len(content), 0)])
    return path


def sent(path: Path, arguments: list[str] = ARGUMENTS, text: str | None = TEXT) -> Object:
    return {"file": path.name, "digest": hashlib.sha256(path.read_bytes()).hexdigest(), "args": arguments, "text": text}


def received(log: str) -> list[Object]:
    """One for each process."""
    return [json.loads(line.partition(MARK)[2]) for line in log.splitlines() if MARK + "{" in line]
