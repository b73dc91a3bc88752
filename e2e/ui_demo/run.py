"""One job's simulated training, a second at a time, through all its attempts."""

import time

from harness import pods, reports, tokens
from harness.kube import Kube, Object, Objects
from harness.servers import Gateway
from ui_demo import output
from ui_demo.learning import EVALUATION_SECONDS, FAST_SECONDS, Learning
from ui_demo.logs import Logs
from ui_demo.story import Fault, Story

CHECKPOINT_SECONDS = 5
# Half of a token's life. It is on the wall clock, which also runs while a laptop sleeps.
TOKEN_SECONDS = 1800


class Run:
    def __init__(self, story: Story, kube: Kube, gateway: Gateway, logs: Logs) -> None:
        self._story, self._kube, self._logs = story, kube, logs
        self._audience = tokens.status_audience(story.namespace, story.name)
        self._url, self._http = f"{gateway.url}/apis/{self._audience}", gateway.plane.http()
        self._faults = list(story.faults)
        self._second = 0
        self._attempt = ""
        self._pods: Objects = []

    def step(self, running: Objects) -> None:
        """Takes all trainer pods of one attempt, by rank."""
        self._pods = running
        if pods.owner(running[0]) != self._attempt:
            self._begin_attempt()
        elif self._is_over:
            return
        elif self._faults and self._second >= self._faults[0][0]:
            self._strike(self._faults.pop(0)[1])
        else:
            self._train()

    def _begin_attempt(self) -> None:
        self._attempt = pods.owner(self._pods[0])
        self._learning = Learning(self._story, self._pods[0]["spec"]["containers"][0].get("args", []))
        self._is_over = self._has_diverged = False
        self._token_due = 0.0
        self._second -= self._second % CHECKPOINT_SECONDS
        if self._faults[:1] == [(0, Fault.BAD_FLAG)]:
            return
        for index, pod in enumerate(self._pods):
            self._logs.of(pod).print(f"Node {index} of {len(self._pods)} has joined, on {pod['spec']['nodeName']}")
        if self._second:
            self._logs.of(self._pods[0]).print(f"Resuming from the checkpoint at {self._percent()}%")
        if self._story.model.uses_transformers:
            # Its callback does this on a resume too.
            self._report(reports.report(0, metrics=reports.metrics(total_steps=self._story.model.steps)))

    def _train(self) -> None:
        self._second += 1
        is_done = self._learning.done(self._second) >= 1
        # After the fast-forward, it reports as seldom as the SDK does.
        if is_done or self._second <= FAST_SECONDS or self._second % EVALUATION_SECONDS == 0:
            self._report_progress()
        if is_done:
            for pod in self._pods:
                self._exit(pod, pods.terminated(0), "Training is complete. Saved the model to /checkpoints/final")

    def _report_progress(self) -> None:
        numbers = self._learning.metrics(self._second, self._has_diverged)
        left = self._learning.seconds_left(self._second)
        self._report(
            reports.report(self._percent(), estimatedRemainingSeconds=left, metrics=reports.metrics(**numbers))
        )
        self._logs.of(self._pods[0]).print(" | ".join(f"{name} {value}" for name, value in numbers.items()))
        if self._second % (2 * CHECKPOINT_SECONDS) == 0 and not self._has_diverged:
            for index, pod in enumerate(self._pods):
                self._logs.of(pod).print(f"Saved shard {index} of the checkpoint at {self._percent()}%")

    def _percent(self) -> int:
        return int(100 * self._learning.done(self._second))

    def _report(self, report: Object) -> None:
        if time.time() >= self._token_due:
            token = tokens.pod_token(self._kube, self._pods[0]["metadata"]["name"], self._audience)
            self._http.headers["Authorization"] = f"Bearer {token}"
            self._token_due = time.time() + TOKEN_SECONDS
        # Like the real clients, it trains on whatever the answer is.
        self._http.post(self._url, json=report, timeout=30)

    def _strike(self, fault: Fault) -> None:
        self._is_over = fault is not Fault.NAN
        match fault:
            case Fault.NAN:
                self._has_diverged = True
            case Fault.SUSPEND:
                self._kube.patch("TrainJob", self._story.name, {"spec": {"suspend": True}})
            case Fault.EVICTION:
                pods.evict(self._kube, self._pods[-1])
            case Fault.HANG:
                self._hang()
            case _:
                self._crash(fault)

    def _hang(self) -> None:
        each = self._story.gpus
        ranks = each * len(self._pods)
        for rank in range(ranks):
            pod = self._pods[rank // each]
            self._logs.of(pod).print(output.stuck(self._story.model.script, rank, ranks, pod["spec"]["hostname"]))

    def _crash(self, fault: Fault) -> None:
        *peers, culprit = self._pods
        script, each = self._story.model.script, self._story.gpus
        state = pods.terminated({Fault.OOM_KILL: 137, Fault.BAD_FLAG: 2}.get(fault, 1))
        if fault is Fault.OOM_KILL:
            state["terminated"]["reason"] = "OOMKilled"
        if fault is Fault.GPU_FAULT:
            self._kube.patch("Node", culprit["spec"]["nodeName"], {"spec": {"unschedulable": True}})
        self._exit(culprit, state, *output.last_words(fault, script, each * len(self._pods) - 1))
        for index, peer in enumerate(peers):
            self._exit(peer, pods.terminated(1), *output.lost_peer(script, each * index))

    def _exit(self, pod: Object, state: Object, *last_words: str) -> None:
        self._is_over = True
        self._logs.of(pod).print(*last_words)
        self._logs.of(pod).end()
        state["terminated"]["startedAt"] = pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"]
        pods.set_state(self._kube, pod, "Failed" if state["terminated"]["exitCode"] else "Succeeded", state)
