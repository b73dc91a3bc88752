"""What `kubectl trainjob ui` answers its pages. The tests write the statuses, so that each is exactly known."""

import json
import signal
import socket
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from harness import build, plugin, pods, project, wait
from harness.control_plane import ControlPlane
from harness.process import free_port
from harness.reports import Reporter, metrics, report
from harness.servers import Gateway
from harness.web_view import WebView
from ui_demo import logs, stage

SECRET = "correct-horse-battery"
NO_SECRET = {"Authorization": None}
ACTIONS = ("suspend", "resume", "rerun", "delete")


@pytest.fixture
def job(kube):
    return kube.create(build.job())


@pytest.fixture(scope="module")
def pod_logs(plane):
    """The logs of the pods on the node `gpu-1`, which the API server fetches as from a kubelet."""
    with logs.serving(plane) as server:
        plane.kube.create(stage.node("gpu-1", "h100", server.server_port))
        yield server.logs
        plane.kube.delete("Node", "gpu-1")


def path(kube, rest="", name="job"):
    return f"/api/jobs/{kube.namespace}/{name}{rest}"


def refusal(reply):
    return reply.status_code, reply.json()["error"]["kind"]


def act(view, kube, action, job, **body):
    return view.request("POST", path(kube, f"/{action}"), json={"uid": job["metadata"]["uid"], **body})


def set_status(kube, name="job", **fields):
    kube.patch("TrainJob", f"{name}/status", {"status": fields})


def finish(kube, outcome="Complete"):
    """With only a condition, as Kubeflow Trainer does."""
    condition = {"type": outcome, "status": "True", "reason": "Ended", "message": "It ended."}
    set_status(kube, conditions=[{**condition, "lastTransitionTime": build.timestamp()}])


def start_pod(kube, rank):
    labels = {
        pods.JOBSET_LABEL: "job",
        "jobset.sigs.k8s.io/replicatedjob-name": "node",
        "batch.kubernetes.io/job-completion-index": str(rank),
    }
    spec = {"containers": [build.container()], "nodeName": "gpu-1"}
    pod = kube.create({"kind": "Pod", "metadata": {"name": f"rank-{rank}", "labels": labels}, "spec": spec})
    return pods.run_on(kube, pod, "gpu-1")


def warn(kube, pod, message):
    about = {"kind": "Pod", **{key: pod["metadata"][key] for key in ("namespace", "name", "uid")}}
    event = {"type": "Warning", "reason": "Failed", "message": message, "lastTimestamp": build.timestamp(), "count": 3}
    kube.create({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "event"}, "involvedObject": about, **event})


def allow_reading(kube, *resources):
    """For the user `reader`."""
    rules = [{"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list", "watch"]}]
    kube.create({"kind": "Role", "metadata": {"name": "reader"}, "rules": rules})
    grant = {"roleRef": {"kind": "Role", "name": "reader"}, "subjects": [{"kind": "User", "name": "reader"}]}
    kube.create({"kind": "RoleBinding", "metadata": {"name": "reader"}, **grant})


def rows(view):
    return {row["name"]: row for row in view.get("/api/jobs")["jobs"]}


def test_no_route_answers_without_this_runs_secret(kube, view, job):
    reads = ["/api/session", "/api/jobs", "/%61pi/jobs", "/api/compare?jobs=job"]
    reads += [path(kube, rest) for rest in ("", "/curves", "/manifest", "/logs")]
    writes = ["/api/sparklines", *(path(kube, f"/{action}") for action in ACTIONS)]
    with WebView(kube) as other:
        for word in (None, "Bearer", f"Bearer {view.secret[:-1]}", f"Bearer {other.secret}"):
            for method, route in [*(("GET", route) for route in reads), *(("POST", route) for route in writes)]:
                reply = view.request(method, route, headers={"Authorization": word}, json=job["metadata"])
                assert refusal(reply) == (401, "unauthorized"), route
        assert other.get("/api/session")["namespace"] == kube.namespace
    assert view.get("/api/session") and not view.http.cookies
    assert kube.list("TrainJob") == [job]


def test_other_hosts_and_origins_are_refused_and_a_forwarded_port_is_not(kube, view, job):
    for headers in [{"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "http://127.0.0.1:1"}]:
        assert refusal(view.request("GET", "/", headers=headers)) == (403, "forbidden")
        assert view.request("POST", path(kube, "/delete"), headers=headers, json=job["metadata"]).status_code == 403
    forwarded = {"Host": "localhost:9999", "Origin": "http://localhost:9999"}
    assert view.request("POST", path(kube, "/suspend"), headers=forwarded, json=job["metadata"]).ok


def test_every_view_gets_the_page_and_every_answer_the_strict_headers(view):
    page = (project.ROOT / "cli/web/index.html").read_bytes()
    for route in ("/", "/jobs/team/a.js", "/compare?jobs=a"):
        assert view.request("GET", route, headers=NO_SECRET).content == page
    for route in ("/assets/none.js", "/assets/..%2FCargo.toml", "/api/v1/namespaces"):
        assert refusal(view.request("GET", route)) == (404, "notFound"), route
    for route, headers in [("/", {}), ("/api/jobs", {}), ("/api/jobs", NO_SECRET), ("/", {"Host": "example.com"})]:
        got = view.request("GET", route, headers=headers).headers
        policy = got["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert (got["Cache-Control"], got["X-Content-Type-Options"]) == ("no-store", "nosniff")


def test_bad_requests_are_refused_before_they_reach_the_cluster(plane, kube, job):
    user = plane.unique("viewer")
    with WebView(None, f"--kubeconfig={plane.kubeconfig(user)}", "-n", kube.namespace) as view:
        view.wait_for_state("connected")
        recording = plane.record()
        for reply in [
            *(view.request("GET", path(kube, name=name)) for name in ("a%3Fwatch=1", "..%2Fpods", "A", "a" * 254)),
            view.request("GET", "/api/jobs/a.b/job"),
            view.request("GET", path(kube, "/logs?tail=10001")),
            view.request("GET", path(kube, "/manifest?secrets=maybe")),
            view.request("GET", "/api/compare?jobs=" + ",".join(f"job-{number}" for number in range(21))),
            view.request("POST", "/api/sparklines", json={"uids": ["u"] * 101}),
            view.request("POST", path(kube, "/delete"), json={}),
            view.request("POST", path(kube, "/delete"), json={**job["metadata"], "more": "x" * 70_000}),
        ]:
            assert refusal(reply) == (400, "invalid"), reply.url
        assert refusal(view.request("GET", "/api/jobs/default/job")) == (403, "forbidden")
        assert {view.request("GET", path(kube, f"/{action}")).status_code for action in ACTIONS} == {405}
        view.get(path(kube, "/manifest"))
        assert [request.name for request in wait.until(lambda: recording.requests(user), "the good request")] == ["job"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_browser_gets_a_private_file_that_goes_at_the_end(kube, tmp_path, ending):
    opened, opener = tmp_path / "opened", tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$@" >{opened}\n')
    opener.chmod(0o755)
    with WebView(kube, opens=True, env={"PATH": f"{tmp_path}:/usr/bin:/bin", "TMPDIR": str(tmp_path)}) as view:
        file = Path(wait.until(lambda: opened.exists() and opened.read_text().strip(), "the browser's arguments"))
        assert view.secret not in str(file) and file.stat().st_mode & 0o777 == 0o600
        assert f'content="0; url={view.url}"' in file.read_text()
        view.process.send(ending)
        assert view.process.wait() == 0 and not file.exists()


def test_it_takes_its_port_on_one_address_and_ctrl_c_ends_it_with_a_stream_open(kube, job):
    port = free_port()
    with WebView(kube, f"--port={port}") as view, socket.socket() as neighbour:
        assert view.port == port
        # This fails beside a listener on all addresses.
        neighbour.bind(("127.0.0.2", port))
        second = plugin.run(kube, "ui", "--no-open", f"--port={port}")
        assert second.returncode == 2 and f"--port: {port} is in use" in second.stderr
        with view.request("GET", path(kube, "/logs"), stream=True):
            view.process.send(signal.SIGINT)
            assert view.process.wait() == 0


def test_a_page_gets_all_rows_and_then_only_changes(plane, kube, view, job):
    gone, other = kube.create(build.job("gone")), plane.new_namespace()
    other.create(build.job("theirs"))
    kube.create(build.job("quiet"))
    wait.until_equal(lambda: set(rows(view)), {"job", "gone", "quiet"}, "the rows")
    cursor = view.get("/api/jobs")["cursor"]
    set_status(kube, phase="Running", **report(42, metrics=metrics(epoch=1, loss=0.5), estimatedRemainingSeconds=9))
    kube.delete("TrainJob", "gone")
    wait.until(lambda: "gone" not in rows(view), "the removal")

    changes = view.get("/api/jobs", cursor=cursor)
    [row] = changes["jobs"]
    assert (changes["reset"], changes["removed"]) == (False, [gone["metadata"]["uid"]])
    assert (row["phase"], row["percent"], row["eta"]) == ("Running", 42, 9)
    assert row["metric"] == {"name": "loss", "value": "0.5"}
    with WebView(kube, "-A") as everything:
        wait.until(lambda: {"job", "theirs"} <= set(rows(everything)), "both namespaces")
        assert everything.get("/api/jobs", cursor=cursor)["reset"]
        assert everything.get(path(other, name="theirs"))["job"]["namespace"] == other.namespace
    other.delete_all("TrainJob")


def test_a_job_has_whys_explanation_and_its_pods_and_events(kube, view, job):
    _, second = start_pod(kube, 10), start_pod(kube, 2)
    pods.crash(kube, second, "ValueError: no labels")
    warn(kube, second, "Back-off")
    set_status(kube, phase="Failed", reason="ContainerFailed", message="Rank 2 failed.", failure={"pod": "rank-2"})

    shown, printed = view.get(path(kube)), json.loads(plugin.output(kube, "why", "job", "-o", "json"))
    # The facts have ages in them.
    assert {**shown["why"], "facts": None} == {**printed, "facts": None} and printed["advice"]
    assert [(pod["rank"], pod["node"], pod["blamed"], pod["detail"]) for pod in shown["pods"]["items"]] == [
        (2, "gpu-1", True, "ValueError: no labels"),
        (10, "gpu-1", False, None),
    ]
    assert [(event["type"], event["count"]) for event in shown["events"]["items"]] == [("Warning", 3)]
    assert refusal(view.request("GET", path(kube, name="nope"))) == (404, "notFound")


def test_a_reader_of_jobs_alone_is_told_what_is_forbidden(kube, job):
    set_status(kube, phase="Running", reason="Training", **report(42))
    with WebView(kube, "--as=reader") as view:
        view.wait_for_state("forbidden")
        allow_reading(kube, "trainjobs")
        view.wait_for_state("connected")
        shown, curves = view.get(path(kube)), view.get(path(kube, "/curves"))
        assert (shown["why"]["reason"], curves["series"][0]["points"][0][1]) == ("Training", 42)
        for part in (shown["pods"], shown["events"], shown["kept"], curves):
            assert part["problem"]["kind"] == "forbidden"
        changes = [act(view, kube, action, job) for action in ("suspend", "rerun", "delete")]
        for reply in [view.request("GET", path(kube, "/logs")), *changes]:
            assert refusal(reply) == (403, "forbidden") and 'User "reader" cannot' in reply.json()["error"]["message"]


def test_secrets_are_in_no_answer_until_asked_for(kube, view, pod_logs):
    for name, secret, rate in [("job", SECRET, "0.1"), ("other", "something-else", "0.2")]:
        env = [{"name": "HF_TOKEN", "value": secret}, {"name": "LR", "value": rate}]
        manifest = build.job(name, trainer={"env": env, "args": ["--api-key", secret]})
        manifest["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(manifest)}
        kube.create(manifest)
    pod = start_pod(kube, 0)
    pod_logs.of(pod).print(f"Logging in with {SECRET}")
    warn(kube, pod, f"{SECRET} was refused")
    set_status(kube, phase="Complete", message=f"Bad token {SECRET}")
    wait.until(lambda: "Bad token" in view.request("GET", "/api/jobs").text, "the message")

    assert SECRET not in view.request("GET", "/api/jobs").text
    for route in [path(kube), path(kube, "/manifest"), path(kube, "/logs"), "/api/compare?jobs=job,other"]:
        hidden = view.request("GET", route).text
        assert SECRET not in hidden and "(hidden)" in hidden, route
        assert SECRET in view.request("GET", route, params={"secrets": "true"}).text, route
    assert yaml.safe_load(view.get(path(kube, "/manifest"))["yaml"])["spec"]["trainer"]["env"][1]["value"] == "0.1"


def test_a_secret_flag_is_hidden_in_texts_and_not_in_names(kube, view, pod_logs):
    kube.create(build.job(trainer={"args": ["--password=rank-1000"]}))
    pod = start_pod(kube, 1000)
    pod_logs.of(pod).print("Trying rank-1000")
    pods.crash(kube, pod, "ValueError: rank-1000 is wrong")
    set_status(kube, phase="Failed", failure={"pod": "rank-1000"})
    [shown] = view.get(path(kube))["pods"]["items"]
    assert (shown["name"], shown["detail"]) == ("rank-1000", "ValueError: (hidden) is wrong")
    assert yaml.safe_load(view.get(path(kube, "/manifest"))["yaml"])["status"]["failure"]["pod"] == "rank-1000"
    with closing(view.lines(path(kube, "/logs"))) as events:
        assert next(events)["text"] == "Trying (hidden)"


def test_actions_reach_only_the_job_that_was_meant(kube, view, job):
    kube.delete("TrainJob", "job")
    new = kube.create(build.job(trainer={"args": ["--old"]}))
    for action in ACTIONS:
        assert refusal(act(view, kube, action, job)) == (409, "conflict")
    assert kube.list("TrainJob") == [new]

    assert act(view, kube, "suspend", new).json()["message"] == "job suspended"
    assert view.get(path(kube))["actions"] == {"suspend": False, "resume": True, "warning": None}
    kube.patch("TrainJob", "job", {"metadata": {"labels": {"kueue.x-k8s.io/queue-name": "gpus"}}})
    assert "Kueue" in act(view, kube, "resume", new).json()["warning"]
    assert not kube.get("TrainJob", "job")["spec"]["suspend"]
    finish(kube)
    assert refusal(act(view, kube, "suspend", new)) == (409, "conflict")

    created = act(view, kube, "rerun", new, env=["LR=3"], args=["--new"]).json()["created"]
    trainer = kube.get("TrainJob", created["name"])["spec"]["trainer"]
    assert trainer == {"args": ["--new"], "env": [{"name": "LR", "value": "3"}]}
    assert refusal(act(view, kube, "rerun", new, name="job")) == (409, "conflict")
    assert refusal(act(view, kube, "rerun", new, env=["LR"])) == (400, "invalid")
    assert act(view, kube, "delete", new).ok and kube.find("TrainJob", "job") is None


def test_curves_come_from_the_record_and_rows_out_of_sight_cost_nothing(plane, kube):
    reporter, user = Reporter(kube), plane.unique("viewer")
    kube.create(build.job("unseen", trainer={"numNodes": 2}))
    with Gateway(plane) as gateway:
        for step, loss in enumerate([2.5, 0.5, "NaN"]):
            reporter.send(gateway, report(step, metrics=metrics(step=step, loss=loss)))
            reporter.wait_percent(step)
        reporter.disconnect()
        # A clean stop writes the record.
        assert gateway.process.stop() == 0

    recording = plane.record()
    with WebView(None, f"--kubeconfig={plane.kubeconfig(user)}", "-n", kube.namespace) as view:
        view.wait_for_state("connected")
        uid = rows(view)["job"]["uid"]
        small = view.post("/api/sparklines", uids=[uid, uid, "unknown"])["curves"]
        assert (small[uid]["name"], small["unknown"]) == ("loss", None)
        assert [value for _, value in small[uid]["points"]] == [2.5, 0.5, "NaN"]
        asked = wait.until(lambda: recording.requests(user, resource="trainjobhistories"), "the record's request")
        assert [request.name for request in asked] == ["job"]
        loss = view.get(path(kube, "/curves"))["series"][0]
        assert [point[1:] for point in loss["points"]] == [[2.5, 0], [0.5, 1], ["NaN", 2]]
        compared = view.get("/api/compare", jobs=f"{kube.namespace}/job,unseen,nope")
    assert compared["runs"][0]["values"]["loss"] == {"last": "NaN", "best": 0.5}
    assert compared["differences"] == [{"path": "trainer.numNodes", "values": [None, "2"], "hidden": False}]
    assert [(missing["job"], missing["problem"]["kind"]) for missing in compared["missing"]] == [("nope", "notFound")]


def test_logs_follow_a_rank_until_the_job_ends(kube, view, job, pod_logs):
    ours, theirs = (pod_logs.of(start_pod(kube, rank)) for rank in (1, 0))
    theirs.print("another rank")
    ours.print("too old", "\x1b[31mepoch 1\x1b[0m")
    with closing(view.lines(path(kube, "/logs"), position="node-1", tail=1)) as events:
        assert next(events)["text"] == "epoch 1"
        ours.print("x" * 20_000)
        assert len(next(events)["text"]) == 16 << 10
        ours.end()
        finish(kube)
        assert next(events) == {"type": "end"}


def test_a_large_jobs_logs_are_limited_and_forbidden_ones_are_asked_for_once(kube, view, job, pod_logs):
    for rank in range(34):
        pod_logs.of(start_pod(kube, rank)).print("hello")
    with closing(view.lines(path(kube, "/logs"))) as events:
        note, *lines = (next(events) for _ in range(33))
    assert "first 32" in note["message"]
    assert {line["position"] for line in lines} == {f"node-{rank}" for rank in range(32)}
    allow_reading(kube, "trainjobs", "pods")
    with WebView(kube, "--as=reader") as limited:
        limited.wait_for_state("connected")
        events = limited.lines(path(kube, "/logs"), position="node-33")
        assert (next(events)["kind"], next(events)["type"]) == ("forbidden", "end")


def test_it_outlasts_a_missing_api_and_an_outage_and_shows_kubeflow_trainers_jobs():
    with ControlPlane(crds=[]) as plane, WebView(kube := plane.new_namespace()) as view:
        view.wait_for_state("noApi")
        [crd] = [crd for crd in project.crds("trainyard") if crd["spec"]["names"]["kind"] == "TrainJob"]
        plane.wait_until_served(plane.kube.apply(crd)["spec"])
        kube.create(build.job())
        set_status(kube, **report(42, metrics=metrics(loss=0.5)))
        finish(kube, "Failed")
        wait.until_equal(lambda: rows(view).get("job", {}).get("phase"), "Failed", "the phase")
        shown, curves = view.get(path(kube)), view.get(path(kube, "/curves"))
        assert (shown["why"]["message"], shown["kept"]) == ("It ended.", {"items": [], "problem": None})
        assert (curves["record"], curves["problem"], curves["series"][0]["points"][0][1]) == ("noCrd", None, 0.5)

        plane.stop_api_server()
        view.wait_for_state("disconnected")
        assert set(rows(view)) == {"job"} and refusal(view.request("GET", path(kube))) == (502, "disconnected")
        plane.start_api_server()
        kube.delete("TrainJob", "job")
        view.wait_for_state("connected")
        wait.until_equal(lambda: rows(view), {}, "the rows")
