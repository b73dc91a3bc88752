"""`make ui-demo`, as its user runs it: every job meets its fate, and Ctrl-C leaves nothing behind."""

import base64
import math
import os
import re
import signal
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests

from harness import jobs, plugin, pods, project, wait
from harness.kube import Kube
from harness.process import Process, free_port

pytestmark = pytest.mark.slow

FATE_TIMEOUT = 600
RUNNING, COMPLETE, SUSPENDED = ("Running", "Training"), ("Complete", "Completed"), ("Suspended", "Suspended")
# The phase, the reason, and any kind of failure.
FATES = {
    **dict.fromkeys(["llama-8b-pretrain", "moe-router-ablation", "mistral-7b-sft", "gemma-dpo"], RUNNING),
    **dict.fromkeys(["vit-large-imagenet", "sdxl-product-shots", "whisper-swahili"], RUNNING),
    **{f"qwen-lora-sweep-{number}": COMPLETE if number <= 4 else RUNNING for number in range(1, 7)},
    **dict.fromkeys(["resnet50-imagenet", "whisper-yoruba", "again"], COMPLETE),
    **dict.fromkeys(["llama-8b-anneal", "reward-model-v2", "convnext-baseline"], SUSPENDED),
    "llama-405b-eval": ("Pending", "Unschedulable"),
    "sam-medical": ("Pending", "ImagePullFailed"),
    "phi-code-sft": ("Pending", "ConfigMissing"),
    "tts-multispeaker": ("Pending", "VolumeUnavailable"),
    "first-try-gpt2": ("Pending", "QuotaExceeded"),
    "wav2vec-common-voice": ("Initializing", "InitializerRunning"),
    "llama-70b-long-context": ("Stalled", "NoProgress"),
    "deepseek-distill": ("Restarting", "FaultRestart", "GpuFault"),
    "dit-xl-fp16": ("Running", "NanLoss"),
    "bert-support-tickets": ("Failed", "ContainerFailed", "Exception"),
    "qwen-32b-full-sft": ("Failed", "ContainerFailed", "GpuOutOfMemory"),
    "yolo-warehouse": ("Failed", "ContainerFailed", "UsageError"),
    "clip-laion": ("Failed", "OutOfMemory"),
    "conformer-high-lr": ("Failed", "Diverged"),
    "t5-summaries": ("Failed", "OutOfRestarts", "GpuOutOfMemory"),
}


@dataclass
class Demo:
    process: Process
    port: int
    research: Kube


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("demo")
    env = os.environ | {"PYTHONPATH": str(project.ROOT / "e2e"), "TMPDIR": str(folder)}
    process = Process([sys.executable, "-m", "ui_demo", "--no-open", f"--port={port}"], folder / "demo.log", env)
    try:
        process.wait_until(lambda: f"http://127.0.0.1:{port}/" in process.log(), "the web view's address", 300)
        research = Kube(Path(re.search(r"KUBECONFIG=(\S+)", process.log())[1]), "research")
        plugin.output(research, "rerun", "qwen-lora-sweep-1", "--name=again")
        yield Demo(process, port, research)
    finally:
        process.stop()


def fates(kube):
    def fate(status):
        return tuple(filter(None, [status.get("phase"), status.get("reason"), status.get("failure", {}).get("kind")]))

    return {job["metadata"]["name"]: fate(job.get("status", {})) for job in kube.within(None).list("TrainJob")}


def curve(kube, job, name):
    curves = (kube.find("TrainJobHistory", job) or {}).get("data", {}).get("curves", [])
    points = b"".join(base64.b64decode(each["points"]) for each in curves if each["name"] == name)
    return [value for (value,) in struct.iter_unpack(">6xd", points)]


def test_it_says_that_the_pods_are_simulated_and_its_web_view_has_every_job(demo):
    assert "The pods are simulated" in demo.process.log()
    with requests.Session() as http:
        http.trust_env = False
        http.headers["Authorization"] = f"Bearer {re.search('#token=(.+)', demo.process.log())[1]}"

        def shown():
            return http.get(f"http://127.0.0.1:{demo.port}/api/jobs", timeout=30).text

        wait.until(lambda: all(f'"{name}"' in shown() for name in FATES), shown)


def test_every_job_meets_its_fate_and_a_rerun_completes(demo):
    def others():
        return {name: fate for name, fate in fates(demo.research).items() if FATES.get(name) != fate}

    wait.until(lambda: fates(demo.research) == FATES, lambda: f"other fates than {others()}", FATE_TIMEOUT)


def test_the_controller_names_the_rank_that_hangs_from_the_logs(demo):
    def message():
        return jobs.status(demo.research, "llama-70b-long-context").get("message", "")

    wait.until(lambda: re.search("Rank 7 .* read_shard; the other 7 wait", message()), message, FATE_TIMEOUT)


def test_a_job_comes_back_twice_and_its_record_marks_that(demo):
    kube, name = demo.research, "mistral-7b-sft"
    status = jobs.wait_status(kube, name, FATE_TIMEOUT, phase="Running", restarts=1, disruptions=1)
    assert status["time"]["lostSeconds"] > 0
    wait.until(lambda: len(kube.get("TrainJobHistory", name)["data"].get("restarts", [])) == 2, "two marks", 180)
    assert "Resuming from the checkpoint" in plugin.output(kube, "logs", name)


def test_the_records_have_a_spike_a_nan_and_a_sweep_with_a_winner(demo):
    def has_spike():
        losses = curve(demo.research, "moe-router-ablation", "loss")
        return any(later > 2 * loss for index, loss in enumerate(losses) for later in losses[index:])

    def is_whole(job):
        return curve(demo.research, job, "progressPercentage")[-1:] == [100]

    sweep = [f"qwen-lora-sweep-{number}" for number in range(1, 5)]
    wait.until(has_spike, "a spike", FATE_TIMEOUT)
    vision = demo.research.within("vision")
    wait.until(lambda: any(map(math.isnan, curve(vision, "dit-xl-fp16", "loss"))), "a NaN", FATE_TIMEOUT)
    wait.until(lambda: all(map(is_whole, sweep)), "the sweep's whole curves", FATE_TIMEOUT)
    assert min(sweep, key=lambda job: min(curve(demo.research, job, "eval_loss"))) == "qwen-lora-sweep-3"


def test_a_log_can_be_followed(demo):
    kube = demo.research
    jobs.wait_status(kube, "llama-8b-pretrain", FATE_TIMEOUT, phase="Running")
    first = min(pod["metadata"]["name"] for pod in pods.live(kube, "llama-8b-pretrain"))
    query = {"follow": "true", "tailLines": 0}
    with kube.request("GET", kube.path("Pod", f"{first}/log"), params=query, stream=True) as reply:
        line = next(line for line in reply.iter_lines(chunk_size=None) if line.startswith(b"loss"))
    assert b"grad_norm" in line


def test_ctrl_c_ends_every_process_and_removes_every_file(demo):
    threads = Path(f"/proc/{demo.process.pid}/task").iterdir()
    children = [pid for thread in threads for pid in (thread / "children").read_text().split()]
    assert len(children) == 8
    os.killpg(demo.process.pid, signal.SIGINT)
    assert demo.process.wait() == 0
    assert "Traceback" not in demo.process.log()
    assert not [pid for pid in children if Path("/proc", pid).exists()]
    assert list(demo.process.log_file.parent.iterdir()) == [demo.process.log_file]
