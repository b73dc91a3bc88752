"""`kubectl trainjob render` must say what a cluster would do, so a cluster is the judge of it."""

import json

import pytest
import yaml

from harness import build, jobs, plugin, project
from harness.control_plane import SYSTEM_NAMESPACE, WEBHOOK_SERVICE
from harness.kube import ApiError
from harness.servers import merged

RUNTIME = build.runtime(policy={"torch": {}})
JOB = build.job(trainer={"numNodes": 3, "image": "example.com/mine:2", "command": ["sh", "-c", "one\ntwo é\n"]})
CLEAN = yaml.safe_dump_all([RUNTIME, JOB], allow_unicode=True)
MPI_JOBS = [build.replicated_job("launcher"), build.replicated_job("node", None)]


def render(*objects, kube=None, flags=()):
    return plugin.run(kube, "render", "-f", "-", *flags, stdin=yaml.safe_dump_all(objects))


def rendered(*objects, **options):
    result = render(*objects, **options)
    assert result.returncode == 0, result.stderr
    return {(item["kind"], item["metadata"]["name"]): item for item in project.documents(result.stdout)}


def test_it_needs_no_cluster():
    objects = rendered(RUNTIME, JOB)
    assert set(objects) == {("JobSet", "job"), ("ConfigMap", "job-tls-config"), ("ConfigMap", "job-runtime-snapshot")}
    jobset = objects["JobSet", "job"]
    assert jobs.pod_spec(jobset)["containers"][0]["command"] == JOB["spec"]["trainer"]["command"]
    assert jobs.environment(jobset)["PET_NNODES"] == "3"
    assert json.loads(render(RUNTIME, JOB, flags=["-o", "json"]).stdout)["items"] == list(objects.values())
    assert ("ConfigMap", "job-tls-config") not in rendered(RUNTIME, JOB, flags=["--gateway=none"])


@pytest.mark.parametrize(
    "saved",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        f"# note\n---\n\n---\n{CLEAN}---\n# end\n".encode(),
        yaml.safe_dump_all([JOB, {"apiVersion": "v1", "kind": "ConfigMap"}, RUNTIME]).encode(),
        yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [RUNTIME, JOB]}).encode(),
        (json.dumps(RUNTIME, indent="\t") + "\n" + json.dumps(JOB)).encode(),
    ],
    ids=["windows", "powershell", "separators", "among others", "list", "json"],
)
def test_the_way_that_a_file_was_saved_makes_no_difference(tmp_path, saved):
    (tmp_path / "job.yaml").write_bytes(saved)
    assert plugin.output(None, "render", "-f", tmp_path / "job.yaml") == render(RUNTIME, JOB).stdout


def test_a_folder_of_runtimes_serves_a_job():
    job = yaml.safe_dump(build.job(runtime="deepspeed-distributed", runtime_kind="ClusterTrainingRuntime"))
    text = plugin.output(None, "render", "-f", project.ROOT / "manifests/runtimes", "-f", "-", stdin=job)
    secret = next(item for item in project.documents(text) if item["kind"] == "Secret")
    assert secret["metadata"]["name"] == "job-mpi-ssh-auth" and not {"data", "stringData"} & set(secret)


def test_a_refusal_is_1_and_trouble_is_2(tmp_path):
    (tmp_path / "broken.yaml").write_text("kind: [\n")
    wrong = build.job(trainer={"numNodes": -1}, annotations={"trainyard/on-stall": "\x1b[2Jpanic"})
    for result, code, words in [
        (render(RUNTIME, wrong), 1, ["standard input: TrainJob job: ", "spec.trainer.numNodes", "on-stall"]),
        (render(RUNTIME, JOB | {"kind": "Trainjob"}), 1, ["kind: expected TrainJob"]),
        (render(JOB), 2, ["TrainingRuntime runtime isn't among the files"]),
        (render(build.runtime("Runtime"), wrong), 1, ["Runtime: metadata.name", "on-stall", "isn't among the files"]),
        (render({"kind": "Pod"}), 2, ["no TrainJob"]),
        (plugin.run(None, "render", "-f", tmp_path / "broken.yaml"), 2, ["broken.yaml", "line"]),
        (plugin.run(None, "render", "-f", tmp_path / "absent.yaml"), 2, ["absent.yaml"]),
    ]:
        assert (result.returncode, result.stdout) == (code, ""), result
        assert all(part in result.stderr for part in words) and "\x1b" not in result.stderr, result


def test_an_empty_file_is_named_and_never_called_admitted(tmp_path):
    (empty := tmp_path / "job.yaml").write_text("# to do\n")
    alone, beside_a_job = render(RUNTIME, flags=["-f", empty]), render(RUNTIME, JOB, flags=["-f", empty])
    assert (alone.returncode, beside_a_job.returncode) == (2, 0)
    assert all("job.yaml is empty" in result.stderr for result in (alone, beside_a_job))


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ({key: value for key, value in JOB.items() if key != "metadata"}, "metadata.name: required"),
        (JOB | {"metadata": {"labels": {"a": "b"}}}, "metadata.name: required"),
        (build.job(podTemplateOverrides=[{}]), "after Kubeflow Trainer v2.1; write it as a patch in spec.runtime"),
        (build.job(podSpecOverrides=[{}]), "after Kubeflow Trainer v2.0; write it as a patch in spec.runtime"),
        (build.job(trainer={"numProcPerNode": "auto"}), "auto was dropped after Kubeflow Trainer v2.1"),
        (build.runtime("old", policy={"torch": {"numProcPerNode": "auto"}}), "set spec.trainer.numProcPerNode"),
        (build.job(trainer={"args": ["x" * 900_000] * 2}), "but the limit is 1572864 (1.5 MiB)"),
    ],
    ids=["no metadata", "no name", "v2.1 overrides", "v2.0 overrides", "auto", "torch processes", "too large"],
)
def test_one_mistake_gets_one_line_that_names_it(manifest, words):
    result = render(RUNTIME, manifest)
    assert result.returncode == 1 and words in result.stderr and len(result.stderr.splitlines()) == 1, result.stderr


def test_a_no_break_space_in_the_indentation_is_named():
    result = plugin.run(None, "render", "-f", "-", stdin=CLEAN.replace("\n  trainer:", "\n\u00a0\u00a0trainer:"))
    assert result.returncode == 2 and "has a no-break space" in result.stderr, result.stderr


def test_a_runtime_that_is_not_among_the_files_comes_from_the_cluster(kube):
    missing = render(JOB, kube=kube)
    assert missing.returncode == 1 and "spec.runtimeRef" in missing.stderr
    kube.create(RUNTIME)
    assert rendered(JOB, kube=kube)["JobSet", "job"] == rendered(RUNTIME, JOB, kube=kube)["JobSet", "job"]
    assert kube.list("TrainJob") == []


@pytest.mark.usefixtures("webhooks")
@pytest.mark.parametrize("runtime", [RUNTIME, build.runtime(policy={"mpi": {}}, jobs=MPI_JOBS)], ids=["torch", "mpi"])
def test_it_prints_what_the_controller_creates(kube, runtime):
    kube.create(runtime)
    kube.create(JOB)
    jobset = kube.wait_for("JobSet", "job")
    flags = [f"--gateway={WEBHOOK_SERVICE}.{SYSTEM_NAMESPACE}:10443"]
    # The second pair is as `kubectl get -o yaml` saves it.
    for manifests in [(runtime, JOB), (kube.get("TrainingRuntime", "runtime"), kube.get("TrainJob", "job"))]:
        objects = rendered(*manifests, kube=kube, flags=flags)
        again = {**objects["JobSet", "job"], "metadata": {"name": "again"}}
        assert kube.create(again, dry_run=True)["spec"] == jobset["spec"]
        stored = [(kind, item["metadata"]["name"]) for kind in ("ConfigMap", "Secret") for item in kube.list(kind)]
        assert set(objects) == {("JobSet", "job"), *stored}


def trainer(**fields):
    return build.job(trainer=fields)


def limits(**resources):
    return trainer(resourcesPerNode={"limits": resources})


def with_metadata(**fields):
    return merged(build.job(), {"metadata": fields})


def with_container(**fields):
    return build.runtime("other", jobs=[build.replicated_job(containers=[build.container(**fields)])])


ACCEPTED = [
    trainer(numNodes=2.0, image=None),
    limits(cpu=8.0, memory="1.5Gi", gpu=1),
    build.job(initializer={}) | {"status": {"phase": "Running"}},
    with_metadata(name=None, generateName="run-"),
    with_metadata(labels={"example.com/team": ""}, annotations={"Example.com/Note": "a b"}),
    with_container(ports=[{"containerPort": 1}, {"containerPort": 1, "protocol": "UDP"}]),
]
REFUSED = [
    (trainer(numNode=2), "numNode"),
    (trainer(numNodes="2"), "numNodes"),
    (trainer(numNodes=2**40), "numNodes"),
    (trainer(numNodes=-1), "numNodes"),
    (trainer(args=["--lr", 0.1]), "args[1]"),
    (trainer(args=["a", None]), "args[1]"),
    (trainer(command="python train.py"), "command"),
    (trainer(image="x" * 501), "image"),
    (trainer(env=[{"name": "A", "value": True}]), "env[0].value"),
    (trainer(env=[{"name": "A"}, {"name": "A"}]), "env[1]"),
    (trainer(env=[{"value": "a"}]), "env[0].name"),
    (limits(cpu=0.5), "limits.cpu"),
    (limits(memory="4GB"), "limits.memory"),
    (build.job(activeDeadlineSeconds=0), "activeDeadlineSeconds"),
    (build.job(managedBy="example.com/other"), "managedBy"),
    (build.job(initializer={"model": {"storageUri": "org/name"}}), "storageUri"),
    (build.job(runtimePatches=[{"manager": "a", "time": "noon"}]), "time"),
    (build.job(runtimePatches=[build.pod_patch(target="absent")]), "absent"),
    (build.job(runtime_kind="Runtime"), "runtimeRef"),
    (build.job("1st"), "metadata.name"),
    (build.job("a" * 60), "metadata.name"),
    (build.job(annotations={"trainyard/stall-timeout": "soon"}), "stall-timeout"),
    (with_metadata(name=None), "metadata.name"),
    (with_metadata(label={"a": "b"}), "metadata.label"),
    (with_metadata(labels={"a": "two words"}), "metadata.labels"),
    (with_metadata(labels={"two words": "a"}), "metadata.labels"),
    (build.runtime("Other"), "metadata.name"),
    (build.runtime("other", policy={"torch": {}, "jax": {}}), "mlPolicy"),
    (build.runtime("other", policy={"torch": {"numProcPerNode": 1}}), "numProcPerNode"),
    (build.runtime("other", policy={"flux": {"numProcPerNode": 0}}), "numProcPerNode"),
    (build.runtime("other", jobset={"successPolicy": {"operator": "Most"}}), "operator"),
    (build.runtime("other") | {"spec": {}}, "spec"),
    (with_container(ports=[{"containerPort": 1}, {"containerPort": 1, "protocol": "TCP"}]), "ports[1]"),
    (with_container(imagePullPolicies="Always"), "imagePullPolicies"),
]


@pytest.mark.usefixtures("webhooks")
def test_it_accepts_and_refuses_what_the_cluster_does(kube):
    kube.create(RUNTIME)
    for manifest in ACCEPTED:
        kube.create(manifest, dry_run=True)
        rendered(RUNTIME, manifest)
    for manifest, field in REFUSED:
        with pytest.raises(ApiError):
            kube.create(manifest, dry_run=True)
        result = render(RUNTIME, manifest)
        assert result.returncode == 1 and field in result.stderr, (manifest, result)
