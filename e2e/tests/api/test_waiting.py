"""A job whose objects can't be made says why, holds up no other, and goes on once the cause is gone."""

from harness import build, jobs, project, wait
from harness.control_plane import ControlPlane
from harness.kube import encode
from harness.servers import Controller


def test_a_missing_runtime(kube, controller):
    kube.create(build.job())
    status = jobs.wait_status(kube, phase="Pending", reason="RuntimeNotFound")
    assert '"runtime" was not found' in status["message"] and "conditions" not in status
    kube.create(build.runtime())
    jobs.wait_status(kube, reason="Starting")


def test_an_unknown_kind_of_runtime_fails_the_job(kube, controller):
    kube.create(build.job(runtime_kind="Blueprint"))
    failed = jobs.wait_condition(kube, "Failed")
    assert failed["reason"] == "TrainingRuntimeNotSupported" and "Blueprint" in failed["message"]


def test_a_refused_create_is_told_once_and_a_suspend_still_gets_through(kube, controller):
    kube.create(build.runtime())
    kube.create(build.job("running"))
    jobs.wait_status(kube, "running", phase="Pending")
    hard = {"count/configmaps": "0"}
    kube.create({"kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": {"hard": hard}})
    kube.patch("ResourceQuota", "none/status", {"status": {"hard": hard, "used": hard}})
    kube.create(build.job())
    assert "exceeded quota: none" in jobs.wait_status(kube, reason="CreateFailed")["message"]

    kube.delete("ConfigMap", "running-tls-config")
    jobs.wait_status(kube, "running", reason="CreateFailed")
    kube.patch("TrainJob", "running", {"spec": {"suspend": True}})
    wait.until(lambda: kube.get("JobSet", "running")["spec"]["suspend"], "the suspend")

    kube.delete("ResourceQuota", "none")
    jobs.wait_status(kube, reason="Starting")
    reasons = [event["reason"] for event in jobs.events(kube) if event["type"] == "Warning"]
    assert reasons == ["TrainJobResourcesCreationFailed"]


def test_neither_jobset_nor_a_ca_yet():
    late = {"certManagement": {"webhookSecretName": "late"}}
    with ControlPlane(crds=["trainyard"]) as plane, Controller(plane, late) as controller:
        kube = plane.new_namespace()
        kube.create(build.runtime())
        kube.create(build.job())
        jobs.wait_status(kube, phase="Pending", reason="JobSetNotInstalled")
        assert "JobSet CRD is not installed" in controller.process.log()
        assert controller.metrics().series("trainyard_jobset_installed")[0].value == 0

        plane.install_crds("jobset")
        assert "late has no ca.crt" in jobs.wait_status(kube, reason="CertificatesPending")["message"]
        plane.system.create({"kind": "Secret", "metadata": {"name": "late"}, "data": {"ca.crt": encode(plane.ca.pem)}})
        jobs.wait_status(kube, reason="Starting")


def test_a_crd_without_our_status_fields_is_named_and_deadlines_still_work():
    with ControlPlane(crds=["jobset"]) as plane:
        for crd in project.crds("trainyard"):
            fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"].get("status", {})
            for name in ("phase", "reason", "message", "startTime", "completionTime", "restarts"):
                fields.get("properties", {}).pop(name, None)
            plane.kube.create(crd)
        kube = plane.new_namespace()
        kube.create(build.runtime())
        with Controller(plane) as controller:
            kube.create(build.job(activeDeadlineSeconds=5))
            kube.wait_for("JobSet", "job")
            wait.until(lambda: "deletionTimestamp" in kube.get("JobSet", "job")["metadata"], "the JobSet's deletion")
            assert "install Trainyard's CRDs" in controller.process.log()
