"""Opens the web view on a real API server and both servers, with a few dozen jobs whose pods are simulated."""

import argparse
import shlex
import signal
import subprocess
import sys

from harness import project
from ui_demo import catalog, stage

SIMULATED = """\
The pods are simulated: nothing trains, and their logs and numbers are made up. They do report
through the gateway with real tokens, and the real controller derives every state from them.
No Kueue runs, so queued jobs stay queued. The first minute is a fast-forward: by its end
each job has met its fate."""


def web_view(arguments: argparse.Namespace, kubeconfig: str) -> list[str]:
    flags = ["--no-open"] if arguments.no_open else []
    flags += [f"--port={arguments.port}"] if arguments.port is not None else []
    return [str(project.binary("kubectl-trainjob")), "ui", f"--kubeconfig={kubeconfig}", "-A", *flags]


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is no port; give a number up to 65535")
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m ui_demo", description=__doc__)
    parser.add_argument("--no-open", action="store_true", help="print the web view's address, and open no browser")
    parser.add_argument("--port", type=port, help="the web view's port")
    parser.add_argument("--no-ui", action="store_true", help="run only the cluster, for the other commands")
    return parser.parse_args()


def main() -> None:
    arguments = parse()
    print("Starting an API server, a scheduler, JobSet, the controller and the gateway", flush=True)
    with stage.running() as (plane, kubelet):
        kubeconfig = str(plane.kubeconfig("you", ["system:masters"]))
        folders = ":".join(shlex.quote(str(folder)) for folder in (project.BINARIES, project.CACHE / "bin"))
        print(f"\n{len(catalog.STORIES)} jobs are submitted.\n{SIMULATED}\n\nFor another terminal:")
        print(f'  export KUBECONFIG={shlex.quote(kubeconfig)} PATH={folders}:"$PATH"')
        print("  kubectl trainjob list -A\n\nCtrl-C removes everything.\n", flush=True)
        if arguments.no_ui:
            kubelet.play_while(lambda: True)
            return
        with subprocess.Popen(web_view(arguments, kubeconfig)) as view:
            try:
                kubelet.play_while(lambda: view.poll() is None)
            finally:
                view.terminate()
        if view.returncode > 0:
            raise RuntimeError(f"`kubectl trainjob ui` exited with code {view.returncode}")


# A `kill`, or a terminal that closes, cleans up as Ctrl-C does.
for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(ending, signal.default_int_handler)
try:
    main()
except (RuntimeError, FileNotFoundError) as error:
    sys.exit(f"ui-demo: {error}")
except KeyboardInterrupt:
    pass
