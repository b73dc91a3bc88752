"""`kubectl trainjob logs` and the web view's logs, from real pods."""

import pytest

from harness import build, jobs, plugin, pods, wait
from harness.web_view import WebView

pytestmark = pytest.mark.usefixtures("trainyard")

RANK = r"""
echo "hello from $JOB_COMPLETION_INDEX"
printf '\e[31mred\e[0m\e]0;title\a\n10%%\r20%%\n\xff\n'
for line in $(seq 500); do echo "line $line"; done
printf 'no newline'
"""
RANK_LINES = ["red", "10%", "20%", "\ufffd", *(f"line {number}" for number in range(1, 501)), "no newline"]


def bash(name, image, script, **fields):
    return build.container(name, image=image, command=["bash", "-c", script], **fields)


def lines_of(text, step):
    return [line.removeprefix(f"[{step}] ") for line in text.splitlines() if line.startswith(f"[{step}] ")]


def test_every_line_of_every_rank_comes_once_with_its_prefix(kube, shell_image):
    pod = {"containers": [bash("node", shell_image, RANK)], "initContainers": [bash("setup", shell_image, "echo set")]}
    kube.create(build.runtime(jobs=[build.replicated_job(**pod)]))
    kube.create(build.job(trainer={"numNodes": 2}, suspend=True))
    with plugin.Running(kube, "logs", "job", "-f") as following:
        plugin.output(kube, "resume", "job")
        assert following.wait(300) == 0
    assert jobs.status(kube)["phase"] == "Complete"

    afterwards = plugin.output(kube, "logs", "job")
    for text in (following.text, afterwards):
        for rank in (0, 1):
            assert lines_of(text, f"node-{rank}") == [f"hello from {rank}", *RANK_LINES]
            assert lines_of(text, f"node-{rank}/setup") == ["set"]
    assert sorted(following.text.splitlines()) == sorted(afterwards.splitlines())
    assert plugin.output(kube, "logs", "job", "--step=node-1", "-c=node", "--tail=1") == "[node-1] no newline\n"
    assert "node-0/setup" in plugin.run(kube, "logs", "job", "--step=worker").stderr


def test_the_web_view_streams_every_rank_live_and_afterwards(kube, shell_image):
    kube.create(build.runtime(jobs=[build.replicated_job(containers=[bash("node", shell_image, RANK)])]))
    kube.create(build.job(trainer={"numNodes": 2}))
    with WebView(kube) as view:
        for _ in ("live", "afterwards"):
            events = list(view.lines(f"/api/jobs/{kube.namespace}/job/logs"))
            assert events[-1] == {"type": "end"} and jobs.status(kube)["phase"] == "Complete"
            for rank in (0, 1):
                lines = [event["text"] for event in events if event.get("position") == f"node-{rank}"]
                assert lines == [f"hello from {rank}", *RANK_LINES]


def test_following_goes_on_through_a_restarted_container_and_a_replaced_pod(cluster, kube, shell_image):
    script = """
    trap exit TERM
    if [ -e /state/crash ]; then echo "second run"; sleep 600 & wait; fi
    echo "first run"; until [ -e /state/crash ]; do sleep 0.2; done; sleep 1; exit 1
    """
    main = bash("node", shell_image, script, volumeMounts=[{"name": "state", "mountPath": "/state"}])
    pod = {"containers": [main], "volumes": [{"name": "state", "emptyDir": {}}], "restartPolicy": "OnFailure"}
    kube.create(build.runtime(jobs=[build.replicated_job(**pod)]))
    kube.create(build.job())
    with plugin.Running(kube, "logs", "job", "-f") as following:
        following.expect("first run")
        name = pods.wait_for(kube)[0]["metadata"]["name"]
        cluster.run("kubectl", "exec", "-n", kube.namespace, name, "--", "touch", "/state/crash", check=False)
        following.expect("second run")
        wait.until_equal(lambda: plugin.run(kube, "logs", "job", "-p").stdout, "[node-0] first run\n", "the last run")
        kube.delete("Pod", name)
        wait.until(lambda: following.text.count("first run") == 2, "the new pod's log", 120)
        kube.delete("TrainJob", "job")
        assert following.wait() == 0
    assert lines_of(following.text, "node-0") == ["first run", "second run", "first run"]
