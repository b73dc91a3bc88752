"""`submit`, `rerun` and `exec`, with the real webhooks. Where a test needs a container's command, it runs it here."""

import json
import os
import re
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from harness import awkward, build, jobs, plugin, pods, project, wait

pytestmark = pytest.mark.usefixtures("webhooks", "real_neighbours")

LIMIT = 256 << 10


@pytest.fixture
def runtime(kube):
    main = build.container(command=["sleep"], args=["infinity"])
    return kube.create(build.runtime(jobs=[build.replicated_job(containers=[main])]))


@pytest.fixture
def script(tmp_path):
    return awkward.script(tmp_path)


def submit(kube, script, *arguments):
    return json.loads(plugin.output(kube, "submit", script, "--runtime=runtime", "-ojson", *arguments))


def rerun(kube, job, *arguments):
    return json.loads(plugin.output(kube, "rerun", job["metadata"]["name"], "-ojson", *arguments))


def refusal(kube, *arguments, **options):
    result = plugin.run(kube, *arguments, **options)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


def start(kube, job, folder, python=Path(sys.executable)):
    """The command of the job's JobSet, with the kubelet's replacements."""
    (container,) = jobs.pod_spec(kube.wait_for("JobSet", job["metadata"]["name"]))["containers"]
    env = {"PATH": str(python.parent), "HOME": str(folder), "TMPDIR": str(folder)}

    def expanded(text):
        return re.sub(r"\$\$|\$\(([^)]*)\)", lambda it: "$" if it[0] == "$$" else env.get(it[1], it[0]), text)

    env |= {variable["name"]: expanded(variable.get("value", "")) for variable in container.get("env", [])}
    command = [expanded(word) for word in container["command"] + container.get("args", [])]
    return subprocess.Popen(command, env=env, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def log_of(*arguments):
    return start(*arguments).communicate(timeout=120)[0]


@pytest.mark.parametrize("then", ["", "# \x1b\x7f\x85\uffff"], ids=["text", "controls"])
def test_the_largest_script_and_its_arguments_arrive_byte_for_byte(kube, runtime, tmp_path, then):
    script = awkward.script(tmp_path, then, LIMIT)
    assert script.stat().st_size == LIMIT
    job = submit(kube, script, "--probe", f"--env=TEXT={awkward.TEXT}", "--", *awkward.ARGUMENTS)
    assert awkward.received(log_of(kube, job, tmp_path)) == [awkward.sent(script)]


def test_a_script_in_its_own_encoding_imports_the_images_code_and_is_named_in_a_traceback(kube, runtime, tmp_path):
    (tmp_path / "of_the_image.py").write_text("NUMBER = 7")
    script = tmp_path / "old one.py"
    script.write_bytes(b"# coding: latin-1\nfrom of_the_image import NUMBER\nraise ValueError('\xe9', NUMBER)\n")
    log = log_of(kube, submit(kube, script), tmp_path)
    assert re.findall(r'File ".*/(.*)", line (\d+)', log) == [("old one.py", "3")] and "('é', 7)" in log


def test_the_script_gets_signals_and_sets_the_exit_code(kube, runtime, tmp_path):
    script = tmp_path / "a.py"
    script.write_text("import signal, time\nsignal.signal(15, lambda *_: exit(42))\nprint('ready')\ntime.sleep(120)")
    with start(kube, submit(kube, script), tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 42


def test_pip_installs_before_the_script_starts_or_stops_it(kube, runtime, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "image"], check=True)
    with zipfile.ZipFile(tmp_path / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('imported')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    (tmp_path / "a.py").write_text("import tiny")
    index = ["--env=PIP_NO_INDEX=1", f"--env=PIP_FIND_LINKS={tmp_path}"]
    for wanted, last_line in [("tiny>=1", "imported"), ("tiny>=2", "pip could not install tiny>=2")]:
        job = submit(kube, tmp_path / "a.py", "--pip", wanted, *index)
        assert log_of(kube, job, tmp_path, tmp_path / "image/bin/python").splitlines()[-1] == last_line


def test_flags_become_the_jobs_fields(kube, runtime, script):
    flags = "--name=mine --nodes=2 --gpus=4 --cpu=0.5 --memory=1.5Gi --procs-per-node=3 --image=a/b:1 --queue=q"
    job = submit(kube, script, *flags.split(), "-l", "team=a", "--on-failure=restart", "--stall-timeout=10m")
    amounts = {"nvidia.com/gpu": "4", "cpu": "0.5", "memory": "1.5Gi"}
    del job["spec"]["trainer"]["command"]
    resources = {"requests": amounts, "limits": amounts}
    assert job["spec"]["trainer"] == {
        "numNodes": 2,
        "numProcPerNode": 3,
        "image": "a/b:1",
        "resourcesPerNode": resources,
    }
    stored = kube.get("TrainJob", "mine")["metadata"]
    assert stored["labels"] == {"team": "a", "kueue.x-k8s.io/queue-name": "q"}
    assert stored["annotations"] == build.options(on_failure="restart", stall_timeout="10m")


def test_a_dry_run_prints_what_kubectl_can_apply_and_needs_no_cluster(kube, runtime, script):
    words = ["--dry-run", "--name=job", f"--env=TEXT={awkward.TEXT}", "--", *awkward.ARGUMENTS]
    manifest = plugin.output(kube, "submit", script, "--runtime=runtime", *words)
    assert kube.list("TrainJob") == []
    assert (
        yaml.safe_load(plugin.output(None, "submit", script, *words))["spec"]["runtimeRef"]["name"]
        == "torch-distributed"
    )
    apply = ["kubectl", f"--kubeconfig={kube.kubeconfig}", "apply", "-f-"]
    subprocess.run(apply, input=manifest, text=True, check=True)
    assert awkward.received(log_of(kube, kube.get("TrainJob", "job"), script.parent)) == [awkward.sent(script)]


def test_every_stock_runtime_takes_a_script_with_a_long_name_but_torchtunes(kube, tmp_path):
    script = awkward.script(tmp_path).rename(tmp_path / f"{'long' * 30}.py")
    for path in sorted((project.ROOT / "manifests/runtimes").glob("*.yaml")):
        (stock,) = project.documents(path.read_text())
        kube.create({**stock, "kind": "TrainingRuntime"})
        result = plugin.run(kube, "submit", script, "--runtime", path.stem, "--nodes=2", "--dry-run")
        if path.stem.startswith("torchtune"):
            assert result.returncode == 2 and "runs torchtune's recipes" in result.stderr
        else:
            assert (result.returncode, result.stderr) == (0, ""), path.stem


@pytest.mark.parametrize("framework", ["flux", "torch"])
def test_a_script_with_a_template_is_encoded_only_for_flux_which_would_fill_it_in(kube, tmp_path, framework):
    kube.create(build.runtime(policy={framework: {}}))
    (tmp_path / "train.py").write_text("print('Hello {{name}}')")
    command = submit(kube, tmp_path / "train.py", "--dry-run")["spec"]["trainer"]["command"]
    assert any("{{" in word for word in command) == (framework == "torch")


def test_a_cluster_runtime_is_found_unless_the_namespace_has_one_of_its_name(kube, script):
    def kind(name):
        manifest = plugin.output(kube, "submit", script, "--dry-run", "--runtime", name)
        return yaml.safe_load(manifest)["spec"]["runtimeRef"]["kind"]

    kube.create(build.runtime(kube.namespace, kind="ClusterTrainingRuntime"))
    assert kind(kube.namespace) == "ClusterTrainingRuntime"
    kube.create(build.runtime(kube.namespace))
    assert kind(kube.namespace) == "TrainingRuntime"
    assert kind(f"clustertrainingruntime/{kube.namespace}") == "ClusterTrainingRuntime"
    kube.delete("ClusterTrainingRuntime", kube.namespace)


def test_bad_input_is_refused_with_its_cause(kube, runtime, script, tmp_path):
    kube.create(build.runtime("headless", jobs=[build.replicated_job(role=None)]))
    files = {"wide.py": "pass".encode("utf-16"), "big.py": b"#" * (LIMIT + 1), "empty.py": b"", "a.ipynb": b"{}"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    for words, cause in [
        ([tmp_path / "wide.py"], "wide.py: is in UTF-16"),
        ([tmp_path / "big.py"], "limit of 256 KiB"),
        (["/dev/zero"], "limit of 256 KiB"),
        ([tmp_path / "empty.py"], "is empty"),
        ([tmp_path / "a.ipynb"], "is a notebook"),
        ([tmp_path / "absent.py"], "absent.py: No such file"),
        ([script, "--runtime=absent"], "there is no runtime absent"),
        ([script, "--runtime=headless"], "has no place for a script"),
        ([script, "--stall-timeout=soon"], '--stall-timeout: "soon"'),
        ([script, "--memory=16"], "write a unit"),
        ([script, "--memory=16GB"], "write an amount"),
        ([script, "--env=A"], "write NAME=VALUE"),
        ([script, "--runtime=runtime", "--name", "a" * 60], "pod names leave room"),
        ([script, "--runtime=runtime", "--name", "a" * 60, "--dry-run"], "pod names leave room"),
        ([script, "--runtime=runtime", "--", *"a" * 129], "129 arguments"),
    ]:
        assert cause in refusal(kube, "submit", *words)
    assert kube.list("TrainJob") == []


def test_watch_exits_with_the_new_jobs_outcome(kube, runtime, script):
    with plugin.Running(
        kube, "submit", str(script), "--runtime=runtime", "--name=job", "--on-failure=fail", "-w"
    ) as cli:
        pods.finish(kube, exit_code=1)
        assert cli.wait() == 1 and "trainjob.trainer.kubeflow.org/job created" in cli.text
    with plugin.Running(kube, "rerun", "job", "--name=again", "--watch") as cli:
        pods.finish(kube, "again")
        assert cli.wait() == 0, cli.text


def test_a_rerun_has_its_changes_and_outlives_the_old_job(kube, runtime, script, tmp_path):
    first = submit(kube, script, "-e", "TEXT=old")
    second = rerun(kube, first, "-e", f"TEXT={awkward.TEXT}", "--", *awkward.ARGUMENTS)
    assert awkward.received(log_of(kube, first, tmp_path)) == [awkward.sent(script, [], "old")]
    kube.delete("TrainJob", first["metadata"]["name"])
    assert awkward.received(log_of(kube, rerun(kube, second), tmp_path)) == [awkward.sent(script)]
    third = rerun(kube, second, "--no-args", "--unset-env=TEXT")
    assert awkward.received(log_of(kube, third, tmp_path)) == [awkward.sent(script, [], None)]


def test_a_rerun_keeps_the_authors_options_and_takes_todays_defaults(kube):
    runtime = build.runtime()
    runtime["metadata"]["annotations"] = build.options(stall_timeout="1h")
    kube.create(runtime)

    def defaults():
        return kube.create(build.job("trial"), dry_run=True)["metadata"].get("annotations")

    wait.until_equal(defaults, build.options(stall_timeout="1h"), "the defaults")
    old = kube.create(build.job(annotations=build.options(max_restarts="7"), suspend=True))
    kube.patch("TrainingRuntime", "runtime", {"metadata": {"annotations": build.options(stall_timeout="2h")}})
    wait.until_equal(defaults, build.options(stall_timeout="2h"), "the new defaults")
    new = rerun(kube, old)
    assert new["metadata"]["annotations"] == build.options(max_restarts="7", stall_timeout="2h")
    assert re.fullmatch("job-[a-z0-9]{5}", new["metadata"]["name"]) and not new["spec"]["suspend"]


def test_a_rerun_that_is_dry_or_refused_creates_nothing(kube, runtime):
    kube.create(build.job())
    manifest = yaml.safe_load(plugin.output(kube, "rerun", "job", "--dry-run", "--", "--lr=1"))
    assert manifest["spec"]["trainer"] == {"args": ["--lr=1"]}
    assert "already exists" in refusal(kube, "rerun", "job", "--name=job")
    assert "there is no TrainJob other" in refusal(kube, "rerun", "other")
    assert len(kube.list("TrainJob")) == 1


def test_exec_says_why_it_can_not_run(kube, runtime):
    kube.create(build.job(trainer={"numNodes": 2}, suspend=True))
    assert "has no pods" in refusal(kube, "exec", "job", "--", "true")
    kube.patch("TrainJob", "job", {"spec": {"suspend": False}})
    pods.wait_for(kube, count=2)
    assert re.search(
        "rank 1 of job: pod job-node-0-1-.* isn't running", refusal(kube, "exec", "job", "--rank=1", "--", "true")
    )
    pods.start(kube, count=2)
    assert "the job has node-0, node-1" in refusal(kube, "exec", "job", "--rank=2", "--", "true")
    assert "needs kubectl on the PATH" in refusal(kube, "exec", "job", "--", "true", env={"PATH": os.devnull})


def test_exec_acts_as_the_user_that_it_is_told_to(kube, runtime):
    kube.create(build.job())
    pods.start(kube)
    rule = {"apiGroups": ["", "trainer.kubeflow.org"], "resources": ["pods", "trainjobs"], "verbs": ["get", "list"]}
    kube.create({"kind": "Role", "metadata": {"name": "reader"}, "rules": [rule]})
    binding = {"roleRef": {"kind": "Role", "name": "reader"}, "subjects": [{"kind": "User", "name": "ada"}]}
    kube.create({"kind": "RoleBinding", "metadata": {"name": "reader"}, **binding})

    def error():
        return plugin.run(
            kube, "exec", "job", "--as=ada", "--", "true", env={"HOME": str(kube.kubeconfig.parent)}
        ).stderr

    wait.until(lambda: re.search('"ada" cannot .* "pods/exec"', error()), error)


def test_a_runtime_that_may_not_be_read_keeps_its_kind(kube, runtime, script):
    rules = [
        {"apiGroups": ["trainer.kubeflow.org"], "resources": ["trainjobs"], "verbs": ["create"]},
        {"apiGroups": ["trainer.kubeflow.org"], "resources": ["clustertrainingruntimes"], "verbs": ["get"]},
    ]
    name = kube.namespace
    kube.create({"kind": "ClusterRole", "metadata": {"name": name}, "rules": rules})
    grant = {"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": [{"kind": "User", "name": name}]}
    kube.create({"kind": "ClusterRoleBinding", "metadata": {"name": name}, **grant})
    line = ["submit", script, "--runtime=runtime", "-ojson", f"--as={name}"]
    job = json.loads(wait.until(lambda: plugin.run(kube, *line).stdout, "the job"))
    assert job["spec"]["runtimeRef"]["kind"] == "TrainingRuntime"
