"""A short fault run. `make chaos` is the long one."""

from types import SimpleNamespace

import pytest

from chaos import checks
from chaos.history import Change
from chaos.run import run
from chaos.workload import Life
from harness import build, jobs, wait
from harness.servers import Controller


def test_jobs_come_through_every_kind_of_fault():
    assert run(seed=1, jobs=30, rounds=1) == []


def test_a_lost_jobsets_counts_leave_the_status(plane, kube):
    with Controller(plane):
        kube.create(build.runtime())
        kube.create(build.job())
        kube.wait_for("JobSet", "job")
        counts = [{"name": "node", "ready": 1, "active": 1, "succeeded": 0, "failed": 0, "suspended": 0}]
        kube.patch("JobSet", "job/status", {"status": {"replicatedJobsStatus": counts}})
        jobs.wait_status(kube, jobsStatus=counts)
        kube.delete("JobSet", "job")
        wait.until(lambda: "jobsStatus" not in jobs.status(kube), "the counts to go")


COMPLETE = {"phase": "Complete", "conditions": [{"type": "Complete", "status": "True"}]}
JOBSET = None


def attempts(*numbers):
    return {"attempts": [{"number": number} for number in numbers]}


@pytest.mark.parametrize(
    ("stored", "violation"),
    [
        ([COMPLETE, JOBSET], "the finished job got a JobSet again"),
        ([JOBSET, JOBSET], "its JobSet was replaced"),
        ([COMPLETE, {"phase": "Complete"}], "the outcome went from ['Complete'] to []"),
        ([{"trainerStatus": {"progressPercentage": n}} for n in (5, 4)], "progressPercentage went from 5 to 4"),
        ([{"restarts": 1}, {}], "restarts went from 1 to None"),
        ([attempts(1, 2), attempts(1)], "the attempts went from [1, 2] to [1]"),
        ([attempts(1), attempts(1, 1)], "the attempts went from [1] to [1, 1]"),
    ],
    ids=["rerun", "replaced", "outcome", "progress", "restarts", "attempt-lost", "attempt-twice"],
)
def test_the_run_notices_a_bad_history(stored, violation):
    changes = [
        Change(revision, "JobSet" if status is JOBSET else "TrainJob", "job", "uid", status is JOBSET, status or {})
        for revision, status in enumerate(stored)
    ]
    history = SimpleNamespace(changes=changes, is_whole=True, reports=lambda: 1)
    assert checks.stored_history(history, [Life("job", "runtime", [])]) == [f"job, at revision 1: {violation}"]
