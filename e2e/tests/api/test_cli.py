"""`kubectl trainjob` against stored objects. The tests write the statuses, so that each is exactly known."""

import json
import os
import subprocess

import pytest
import yaml

from harness import build, plugin, project, wait
from harness.control_plane import ControlPlane
from harness.process import free_port

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b\x08"


def set_status(kube, name="job", **fields):
    kube.patch("TrainJob", f"{name}/status", {"status": fields})


def report(kube, percent, name="job", **metrics):
    listed = [{"name": key, "value": str(value)} for key, value in metrics.items()]
    progress = {"progressPercentage": percent, "estimatedRemainingSeconds": 190, "metrics": listed}
    progress["lastUpdatedTime"] = build.timestamp()
    set_status(kube, name, phase="Running", reason="Training", trainerStatus=progress)


def finish(kube, outcome, reason, message="It ended."):
    condition = {"type": outcome, "status": "True", "reason": reason, "message": message}
    conditions = [{**condition, "lastTransitionTime": build.timestamp()}]
    set_status(kube, phase=outcome, reason=reason, message=message, conditions=conditions)


def on_terminal(kube, *arguments, **options):
    with plugin.Running(kube, *arguments, columns=80, **options) as running:
        assert running.wait() == 0, running.text
        return running


def edited_kubeconfig(kube, path, edit):
    config = json.loads(kube.kubeconfig.read_text())
    edit(config)
    path.write_text(json.dumps(config))
    return str(path)


@pytest.fixture
def job(kube):
    return kube.create(build.job())


def test_list_gives_a_pipe_plain_columns(kube, job):
    kube.create(build.job("new"))
    report(kube, 42)
    assert [line.split()[:5] for line in plugin.output(kube, "list").splitlines()] == [
        ["NAME", "STATE", "PROGRESS", "ETA", "REASON"],
        ["job", "Running", "42%", "3m10s", "Training"],
        ["new", "Pending", "-", "-", "-"],
    ]


def test_list_gives_a_terminal_bars_and_colours_unless_told_not_to(kube, job):
    report(kube, 50)
    coloured, plain = on_terminal(kube, "list"), on_terminal(kube, "list", env={"NO_COLOR": "1"})
    assert "█" * 10 + "░" * 10 + "  50%" in coloured.screen() and "\x1b[" in coloured.text
    assert "█" in plain.text and "\x1b" not in plain.text


def test_list_selects_and_prints_as_kubectl_does(plane, kube, job):
    other = plane.new_namespace()
    other.create(build.job("theirs"))
    for client, name in [(kube, "job"), (other, "theirs")]:
        client.patch("TrainJob", name, {"metadata": {"labels": {"test": kube.namespace}}})
    rows = plugin.output(kube, "list", "-A", "--no-headers", "-l", f"test={kube.namespace}").splitlines()
    assert {tuple(row.split()[:2]) for row in rows} == {(kube.namespace, "job"), (other.namespace, "theirs")}
    other.delete_all("TrainJob")
    assert plugin.output(kube, "list", "-o", "name") == "trainjob.trainer.kubeflow.org/job\n"
    listed = json.loads(plugin.output(kube, "list", "-o", "json"))
    assert [item["spec"] for item in listed["items"]] == [job["spec"]]
    assert yaml.safe_load(plugin.output(kube, "list", "-oyaml")) == listed
    empty = plugin.run(other, "list")
    assert (empty.returncode, empty.stdout) == (0, "") and other.namespace in empty.stderr


def test_list_reads_every_page(kube):
    for number in range(501):
        kube.create(build.job(f"job-{number}"))
    assert len(set(plugin.output(kube, "list", "-o", "name").split())) == 501


def test_a_context_brings_its_namespace(kube, job, tmp_path):
    def add(config):
        context = {**config["contexts"][0]["context"], "namespace": kube.namespace}
        config["contexts"].append({"name": "team", "context": context})

    env = {"KUBECONFIG": edited_kubeconfig(kube, tmp_path / "config", add)}
    assert plugin.output(None, "list", "-o", "name", env=env) == ""
    assert plugin.output(None, "list", "-o", "name", "--context", "team", env=env).endswith("/job\n")
    assert "typo" in plugin.run(None, "list", "--context=typo", env=env).stderr


def test_trouble_is_one_line_and_exit_code_2(kube, tmp_path):
    def move(config):
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{free_port()}"

    away = edited_kubeconfig(kube, tmp_path / "config", move)
    for result, words in [
        *((plugin.run(kube, verb, "nope"), "no TrainJob nope") for verb in ("watch", "why", "logs", "suspend")),
        (plugin.run(None, "list"), "set KUBECONFIG"),
        (plugin.run(None, "list", "--kubeconfig", away), "can't reach 127.0.0.1"),
        (plugin.run(kube, "list", "--as=nobody"), 'User "nobody" cannot list'),
    ]:
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1), result
        assert words in result.stderr


def test_a_closed_pipe_is_no_error(kube, job):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(plugin.command(kube, "list"), stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(("outcome", "reason", "code"), [("Complete", "Completed", 0), ("Failed", "OutOfMemory", 1)])
def test_watch_exits_with_the_outcome(kube, job, outcome, reason, code):
    with plugin.Running(kube, "watch", "job") as watch:
        watch.expect("Pending")
        report(kube, 42, loss=0.5)
        watch.expect("Running (Training)  42%  ETA 3m10s  loss=0.5")
        kube.patch("TrainJob", "job", {"metadata": {"labels": {"not": "shown"}}})
        finish(kube, outcome, reason)
        assert watch.wait() == code
    assert [line.split()[1] for line in watch.text.splitlines()] == ["Pending", "Running", outcome]
    assert "\x1b" not in watch.text
    late = plugin.run(kube, "watch", "trainjob/job", "-o", "json")
    assert (late.returncode, json.loads(late.stdout)["metrics"]) == (code, {"loss": "0.5"})


def test_watch_sees_the_outcome_of_a_job_that_is_deleted_at_once(kube, job):
    with plugin.Running(kube, "watch", "job") as watch:
        watch.expect("Pending")
        report(kube, 1)
        watch.expect("1%")
        finish(kube, "Complete", "Completed")
        kube.delete("TrainJob", "job")
        assert watch.wait() == 0


def test_watch_has_no_outcome_for_a_replaced_job_or_after_its_timeout(kube, job):
    with plugin.Running(kube, "watch", "job") as watch:
        watch.expect("Pending")
        kube.delete("TrainJob", "job")
        kube.create(build.job())
        late = plugin.run(kube, "watch", "job", "--timeout=1s")
        finish(kube, "Complete", "Completed")
        assert watch.wait() == 2 and "was deleted" in watch.text
    assert late.returncode == 2 and "didn't finish within 1s" in late.stderr


def test_watch_survives_a_restart_of_the_api_server_and_lost_history():
    with ControlPlane(crds=["trainyard"]) as plane:
        kube = plane.new_namespace()
        kube.create(build.job())
        with plugin.Running(kube, "watch", "job") as lines, plugin.Running(kube, "watch", "job", columns=80) as live:
            report(kube, 10)
            lines.expect("10%")
            live.expect("10%")
            plane.stop_api_server()
            lines.expect("retrying")
            live.expect("Reconnecting")
            plane.compact_etcd()
            plane.start_api_server()
            report(kube, 20)
            live.expect("20%")
            assert "Reconnecting" not in live.screen()
            finish(kube, "Complete", "Completed")
            assert (lines.wait(), live.wait()) == (0, 0)
        assert lines.text.count("retrying") == 1


def test_watch_draws_curves_and_follows_a_resize(kube, job):
    with plugin.Running(kube, "watch", "job", columns=80) as watch:
        for percent, loss in enumerate([2.5, 1.25, 0.5]):
            report(kube, percent, loss=loss, step=percent)
            watch.expect(f"loss {loss}")
        assert "2.5 ┤⠉" in watch.screen() and "0.5 ┤" in watch.screen() and "step 2" in watch.screen()
        assert max(map(len, watch.screen().splitlines())) in range(70, 80)
        watch.resize(50)
        finish(kube, "Complete", "Completed")
        assert watch.wait() == 0
        assert max(map(len, watch.screen().splitlines())) < 50


def test_no_command_passes_on_an_escape(kube, job):
    report(kube, 5, **{f"lo{ESCAPES}ss": f"0.{ESCAPES}5"})
    finish(kube, "Failed", "ContainerFailed", f"Value{ESCAPES}Error")
    for arguments in ["list -o wide", "list -o json", "list -o yaml", "why job", "why job -o json", "watch job"]:
        printed = plugin.run(kube, *arguments.split()).stdout
        assert "Value" in printed and not set(printed) & set("\x1b\x07\x9b\x08"), arguments
    with plugin.Running(kube, "watch", "job", columns=80) as watch:
        assert watch.wait() == 1
        assert "ValueError" in watch.screen() and "loss 0.5" in watch.screen() and "title" not in watch.text


def test_why_shows_the_diagnosis_the_evidence_and_advice(kube, job):
    labels = {"jobset.sigs.k8s.io/jobset-name": "job"}
    pod = {"kind": "Pod", "metadata": {"name": "rank", "labels": labels}, "spec": {"containers": [build.container()]}}
    pod = kube.create(pod)
    waiting = {"waiting": {"reason": "ErrImagePull", "message": "manifest unknown"}}
    kube.patch("Pod", "rank/status", {"status": {"containerStatuses": [{"name": "node", "state": waiting}]}})
    for name, uid in [("rank", pod["metadata"]["uid"]), ("stranger", "other")]:
        about = {"kind": "Pod", "namespace": kube.namespace, "name": name, "uid": uid}
        event = {"type": "Warning", "reason": "Failed", "message": f"{name} pulls", "lastTimestamp": build.timestamp()}
        kube.create({"apiVersion": "v1", "kind": "Event", "metadata": {"name": name}, "involvedObject": about, **event})
    set_status(kube, phase="Pending", reason="ImagePullFailed", message="Pod rank has no image.")

    page = on_terminal(kube, "why", "job").screen()
    for words in ["Pending (ImagePullFailed)", "has no image", "manifest unknown", "rank pulls", "imagePullSecrets"]:
        assert words in page
    assert "stranger" not in page and max(map(len, page.splitlines())) <= 80

    rules = [{"apiGroups": ["trainer.kubeflow.org"], "resources": ["trainjobs"], "verbs": ["get"]}]
    kube.create({"kind": "Role", "metadata": {"name": "jobs"}, "rules": rules})
    grant = {"roleRef": {"kind": "Role", "name": "jobs"}, "subjects": [{"kind": "User", "name": "reader"}]}
    kube.create({"kind": "RoleBinding", "metadata": {"name": "jobs"}, **grant})
    limited = json.loads(wait.until(lambda: plugin.run(kube, "why", "job", "--as=reader", "-ojson").stdout, "access"))
    assert (limited["reason"], limited["pods"], len(limited["unavailable"])) == ("ImagePullFailed", [], 2)


def test_logs_without_pods_point_to_why(kube, job):
    result = plugin.run(kube, "logs", "job")
    assert result.returncode == 2 and "kubectl trainjob why job" in result.stderr


def test_suspend_and_resume(kube, job):
    def suspended():
        return kube.get("TrainJob", "job")["spec"]["suspend"]

    result = plugin.run(kube, "suspend", "nope", "job")
    assert (result.returncode, result.stdout, suspended()) == (2, "trainjob.trainer.kubeflow.org/job suspended\n", True)
    assert "already suspended" in plugin.output(kube, "suspend", "job")
    kube.patch("TrainJob", "job", {"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "gpus"}}})
    result = plugin.run(kube, "resume", "job")
    assert (result.returncode, suspended()) == (0, False) and "Kueue" in result.stderr
    finish(kube, "Complete", "Completed")
    assert plugin.run(kube, "suspend", "job").returncode == 2 and not suspended()


def test_kubectl_finds_the_plugin_and_completes_it(kube, job):
    def kubectl(*arguments):
        env = {"PATH": str(project.binary("kubectl_complete-trainjob").parent), "KUBECONFIG": str(kube.kubeconfig)}
        line = [project.tool("kubectl"), *arguments]
        return subprocess.run(line, env=env, capture_output=True, text=True, check=True).stdout.split()

    assert "Pending" in kubectl("trainjob", "list", "-n", kube.namespace)
    assert kubectl("__complete", "trainjob", "w") == ["watch", "why", ":4"]
    assert kubectl("__complete", "trainjob", "why", "-n", kube.namespace, "") == ["job", ":4"]
    assert kube.namespace in kubectl("__complete", "trainjob", "list", "-n", "te")


def test_the_bash_script_completes_flags():
    script = plugin.output(None, "completion", "bash")
    typed = "COMP_WORDS=(kubectl-trainjob logs --fo); COMP_CWORD=2; _kubectl__trainjob kubectl-trainjob --fo logs"
    shown = subprocess.check_output(["bash", "-c", f'{script}\n{typed}; echo "${{COMPREPLY[@]}}"'], text=True)
    assert shown == "--follow\n"
