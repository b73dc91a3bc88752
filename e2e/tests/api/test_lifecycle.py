"""A job's life, with the real JobSet, Job, namespace and garbage controllers."""

import time

import pytest

from harness import build, jobs, pods, wait

pytestmark = pytest.mark.usefixtures("real_neighbours", "controller")
KUEUE = "kueue.x-k8s.io/manager"
NO_PLACEMENT = [{"manager": KUEUE, "trainingRuntimeSpec": {"template": {"spec": {}}}}]


def submit(kube, runtime=None, **spec):
    kube.create(runtime or build.runtime())
    kube.create(build.job(**spec))
    return kube.wait_for("JobSet", "job")


def update(kube, **spec):
    kube.patch("TrainJob", "job", {"spec": spec})


def uid(found):
    return found and found["metadata"]["uid"]


def wait_replaced(kube, kind, old):
    name = old["metadata"]["name"]
    return wait.until(lambda: (new := kube.find(kind, name)) and uid(new) != uid(old) and new, f"a new {kind} {name}")


def test_a_plain_job_costs_three_creates_no_reads_and_two_events(plane, kube):
    kube.create(build.runtime())
    kube.create(build.job("first"))
    jobs.wait_status(kube, "first", phase="Pending")
    recording = plane.record()
    kube.create(build.job())
    pods.start(kube)
    assert "conditions" not in jobs.wait_status(kube, phase="Running"), "the SDK shows Running only without any"
    pods.finish(kube)
    done = jobs.wait_status(kube, phase="Complete", reason="Completed")
    assert done["startTime"] <= done["completionTime"]
    assert jobs.condition(done, "Complete")["reason"] == "AllJobsCompleted"
    wait.until_equal(lambda: sorted(e["reason"] for e in jobs.events(kube)), ["Completed", "Training"], "the Events")

    requests = recording.requests("controller", kube.namespace)
    others = sorted((r.verb, r.resource) for r in requests if r.resource != "trainjobs/status")
    assert others == [("create", name) for name in ("configmaps", "configmaps", "events", "events", "jobsets")]


def test_a_finished_job_never_runs_again(kube):
    step = build.replicated_job(restartPolicy="Never")
    step["template"]["spec"]["backoffLimit"] = 0
    submit(kube, build.runtime(jobs=[step]))
    pods.finish(kube, exit_code=1, message="KeyError: 'label'")
    before = jobs.wait_status(kube, phase="Failed", reason="ContainerFailed")
    assert "KeyError: 'label'" in before["message"]
    kube.delete("JobSet", "job")
    update(kube, suspend=True)
    update(kube, suspend=False)
    wait.stays(lambda: not kube.find("JobSet", "job"), "there is no JobSet")
    assert (jobs.status(kube)["message"], jobs.status(kube)["conditions"]) == (before["message"], before["conditions"])


def test_a_failure_is_stored_in_fields_and_ends_the_attempt(kube):
    step = build.replicated_job(restartPolicy="Never", nodeName="node-a")
    step["template"]["spec"]["backoffLimit"] = 0
    submit(kube, build.runtime(jobs=[step]))
    pods.start(kube)
    assert "failure" not in jobs.wait_status(kube, phase="Running")
    (pod,) = pods.finish(kube, exit_code=3, message="[rank2]: KeyError: 'label'")
    status = jobs.wait_status(kube, phase="Failed")
    where = {"reason": "ContainerFailed", "pod": pod["metadata"]["name"], "node": "node-a"}
    ended = pod["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"]
    assert status["failure"].items() >= {**where, "container": "node", "rank": 2, "exitCode": 3, "time": ended}.items()
    assert "KeyError: 'label'" in status["failure"]["error"]
    (attempt,) = status["attempts"]
    assert attempt.items() >= {**where, "number": 1, "startTime": status["startTime"]}.items()
    assert attempt["endTime"] >= attempt["startTime"] and "KeyError" in attempt["message"]


def test_a_suspend_ends_an_attempt_and_a_retried_container_does_not(kube):
    submit(kube, suspend=True)
    assert "attempts" not in jobs.wait_status(kube, phase="Suspended")
    update(kube, suspend=False)
    (pod,) = pods.start(kube)
    jobs.wait_status(kube, phase="Running")
    pods.restart(kube, pod, pods.terminated(1, "OSError: disk full"))
    retried = jobs.wait_status(kube, phase="Running", reason="ContainerFailed")
    assert retried["failure"]["pod"] == pod["metadata"]["name"]
    assert [(attempt["number"], "endTime" in attempt) for attempt in retried["attempts"]] == [(1, False)]

    update(kube, suspend=True)
    assert "failure" not in jobs.wait_status(kube, phase="Suspended")
    pods.wait_for(kube, count=0)
    update(kube, suspend=False)
    pods.finish(kube)
    done = jobs.wait_status(kube, phase="Complete")
    assert [(attempt["number"], attempt["reason"]) for attempt in done["attempts"]] == [
        (1, "Suspended"),
        (2, "Completed"),
    ]
    assert "restarts" not in done


def test_a_live_job_gets_a_new_jobset_from_its_snapshot(kube):
    old = submit(kube)
    changed = build.runtime(jobs=[build.replicated_job(containers=[build.container(image="example.com/new:2")])])
    kube.patch("TrainingRuntime", "runtime", {"spec": changed["spec"]})
    kube.delete("JobSet", "job")
    assert wait_replaced(kube, "JobSet", old)["spec"] == old["spec"]


@pytest.mark.parametrize("seen", [True, False], ids=["watched", "controller-down"])
def test_a_vanished_jobset_with_a_ttl_is_not_run_again(kube, controller, seen):
    submit(kube, build.runtime(jobset={"ttlSecondsAfterFinished": 0}))
    jobs.wait_status(kube, phase="Pending")
    if not seen:
        controller.process.kill()
    kube.delete("JobSet", "job")
    if not seen:
        controller.start()
    assert jobs.wait_condition(kube, "Failed")["reason"] == "JobSetLost"
    assert not kube.find("JobSet", "job")


def test_a_jobset_that_its_ttl_deletes_at_once_still_completes_the_job(kube):
    submit(kube, build.runtime(jobset={"ttlSecondsAfterFinished": 0}))
    pods.finish(kube)
    kube.wait_gone("JobSet", "job")
    jobs.wait_status(kube, phase="Complete")


def test_readmission_leaves_no_stale_selector_on_the_pods(kube):
    jobset = submit(kube, suspend=True, runtimePatches=NO_PLACEMENT)
    for selector in ({"spot": "yes"}, {"reserved": "yes"}):
        update(kube, suspend=False, runtimePatches=[build.pod_patch(KUEUE, nodeSelector=selector)])
        assert pods.wait_for(kube)[0]["spec"]["nodeSelector"] == selector
        assert jobs.wait_condition(kube, "Suspended", "False")["reason"] == "Resumed"
        update(kube, suspend=True)
        pods.wait_for(kube, count=0)
        update(kube, runtimePatches=NO_PLACEMENT)
        wait.until(lambda: "nodeSelector" not in jobs.pod_spec(kube.get("JobSet", "job")), "the selector to go")
    assert uid(kube.get("JobSet", "job")) == uid(jobset)


def test_a_changed_affinity_replaces_the_suspended_jobset_even_with_a_ttl(kube):
    old = submit(kube, build.runtime(jobset={"ttlSecondsAfterFinished": 60}))
    pods.wait_for(kube)
    update(kube, suspend=True)
    pods.wait_for(kube, count=0)
    terms = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    update(kube, suspend=False, runtimePatches=[build.pod_patch(affinity=affinity)])
    wait_replaced(kube, "JobSet", old)
    assert pods.wait_for(kube)[0]["spec"]["affinity"] == affinity


def test_a_job_resumes_after_its_runtime_and_its_snapshot_vanished(kube, controller):
    submit(kube, suspend=True)
    jobs.wait_status(kube, phase="Suspended")
    controller.process.kill()
    kube.patch("TrainingRuntime", "runtime", {"metadata": {"finalizers": None}})
    kube.delete("TrainingRuntime", "runtime")
    kube.delete("ConfigMap", "job-runtime-snapshot")
    controller.start()
    update(kube, suspend=False, runtimePatches=[build.pod_patch(KUEUE, nodeSelector={"pool": "a"})])
    assert pods.wait_for(kube)[0]["spec"]["nodeSelector"] == {"pool": "a"}


def test_the_deadline_counts_from_the_last_resume(kube):
    submit(kube, suspend=True, activeDeadlineSeconds=4)
    time.sleep(5)
    update(kube, suspend=False)
    resumed = jobs.wait_condition(kube, "Suspended", "False")
    failed = jobs.wait_condition(kube, "Failed")
    assert failed["reason"] == "DeadlineExceeded" and failed["lastTransitionTime"] > resumed["lastTransitionTime"]
    kube.wait_gone("JobSet", "job")
    assert not kube.list("Pod")


def test_a_refused_delete_at_the_deadline_is_retried(plane, kube):
    rule = {"apiGroups": ["jobset.x-k8s.io"], "apiVersions": ["*"], "operations": ["DELETE"], "resources": ["jobsets"]}
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false"}]}
    binding = {"policyName": "keep", "validationActions": ["Deny"]}
    kube.create({"kind": "ValidatingAdmissionPolicy", "metadata": {"name": "keep"}, "spec": policy})
    kube.create({"kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "keep"}, "spec": binding})
    recording = plane.record()
    try:
        submit(kube, activeDeadlineSeconds=4)

        def refused():
            return sum(r.verb == "delete" and r.code == 422 for r in recording.requests("controller"))

        wait.until(lambda: refused() >= 2, "two refused deletes")
    finally:
        kube.delete("ValidatingAdmissionPolicyBinding", "keep")
    kube.wait_gone("JobSet", "job")


def test_a_job_of_another_manager_is_never_touched(kube):
    remote = kube.create(build.job("remote", managedBy="kueue.x-k8s.io/multikueue", activeDeadlineSeconds=1))
    submit(kube)
    wait.stays(lambda: kube.get("TrainJob", "remote") == remote, "the job is as it was made")
    assert not kube.find("JobSet", "remote")


@pytest.mark.parametrize("name", ["job-runtime-snapshot", "job-tls-config", "job-mpi-hostfile"])
def test_a_deleted_config_map_comes_back_as_it_was(kube, name):
    submit(kube, build.mpi_runtime(), trainer={"numNodes": 3})
    old = kube.get("ConfigMap", name)
    kube.patch("TrainingRuntime", "runtime", {"spec": {"mlPolicy": {"mpi": {"numProcPerNode": 7}}}})
    kube.delete("ConfigMap", name)
    assert wait_replaced(kube, "ConfigMap", old)["data"] == old["data"]


def test_foreground_deletion_ends_and_nothing_comes_back(kube):
    submit(kube, build.mpi_runtime(), trainer={"numNodes": 2})
    kube.delete("TrainJob", "job", propagation="Foreground")
    kube.wait_gone("TrainJob", "job")
    wait.until(lambda: not any(kube.list(kind) for kind in ("JobSet", "ConfigMap", "Secret", "Pod")), "all to be gone")


def test_orphans_are_left_alone_and_never_adopted(kube):
    old = submit(kube)
    kube.delete("TrainJob", "job", propagation="Orphan")
    kube.wait_gone("TrainJob", "job")
    kube.create(build.job(suspend=True))
    assert "JobSet job" in jobs.wait_status(kube, reason="NameConflict")["message"]
    orphan = kube.get("JobSet", "job")
    assert (uid(orphan), orphan["spec"], orphan["metadata"].get("ownerReferences")) == (uid(old), old["spec"], None)
    kube.delete("JobSet", "job")
    wait.until(lambda: "ConfigMap job-" in jobs.status(kube)["message"], "the next conflict")
    kube.delete_all("ConfigMap")
    jobs.wait_status(kube, reason="Suspended")


def test_a_job_made_again_under_its_name_takes_nothing_from_the_old_one(kube):
    old = submit(kube)
    changed = build.runtime(jobs=[build.replicated_job(containers=[build.container(image="example.com/new:2")])])
    kube.patch("TrainingRuntime", "runtime", {"spec": changed["spec"]})
    kube.delete("TrainJob", "job")
    job = kube.create(build.job())
    new = wait_replaced(kube, "JobSet", old)
    assert new["metadata"]["ownerReferences"][0]["uid"] == uid(job)
    assert jobs.pod_spec(new)["containers"][0]["image"] == "example.com/new:2"


def test_a_namespace_with_jobs_can_be_deleted(plane):
    kube = plane.new_namespace()
    submit(kube)
    wait.until(lambda: kube.get("TrainingRuntime", "runtime")["metadata"].get("finalizers"), "the finalizer")
    kube.delete("Namespace", kube.namespace)
    kube.wait_gone("Namespace", kube.namespace, timeout=120)


@pytest.mark.slow
def test_a_thousand_pending_pods_cause_a_handful_of_writes(plane, kube):
    submit(kube, trainer={"numNodes": 1000}, suspend=True)
    jobs.wait_status(kube, phase="Suspended")
    recording = plane.record()
    update(kube, suspend=False)
    wait.until(lambda: len(kube.list("Pod")) == 1000, "the pods", 300)
    for number, pod in enumerate(kube.list("Pod")):
        message = f"0/{number + 1} nodes are available: {number + 1} Insufficient cpu."
        refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
        kube.patch("Pod", f"{pod['metadata']['name']}/status", {"status": {"conditions": [refusal]}})
    assert "Insufficient cpu" in jobs.wait_status(kube, reason="Unschedulable")["message"]
    assert len(recording.requests("controller", kube.namespace, "trainjobs/status")) <= 6
