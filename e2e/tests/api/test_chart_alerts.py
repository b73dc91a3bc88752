"""promtool's unit tests for the alerts: each fires on its trouble, alone, and none fires without."""

import json
import re
import subprocess

import pytest
import yaml

from harness import manual, project
from harness.helm import CHART, Helm, pick

FILE = CHART / "monitoring/alerts.yaml"
RULES = {rule["alert"]: rule for group in yaml.safe_load(FILE.read_text())["groups"] for rule in group["rules"]}

LEADER, STANDBY = (f'job="trainyard-controller", pod="{pod}"' for pod in "ab")
GATEWAY, SPARE = (f'job="trainyard-gateway", pod="{pod}"' for pod in "ab")
JOB = 'namespace="team", trainjob="llama"'
ENDED = 'namespace="team", trainjob="bert"'
DAY = 86400

# An hour, by the minute, with all the trouble that is no cause for alarm. `a+b` starts at a and grows by b.
HEALTHY = {
    f"up{{{LEADER}}}": "1+0",
    f"up{{{STANDBY}}}": "0+0",
    f"up{{{GATEWAY}}}": "1+0",
    f"up{{{SPARE}}}": "0+0",
    f"leader_election_master_status{{{LEADER}}}": "1+0",
    f"leader_election_master_status{{{STANDBY}}}": "0+0",
    f"trainyard_jobset_installed{{{LEADER}}}": "1+0",
    f"controller_runtime_reconcile_total{{{LEADER}}}": "0+100",
    f"controller_runtime_reconcile_errors_total{{{LEADER}}}": "0+10",
    f"workqueue_depth{{{LEADER}}}": "50+0",
    'controller_runtime_reconcile_errors_total{job="another-operator"}': "0+1000",
    'workqueue_depth{job="another-operator"}': "1000+0",
    'leader_election_master_status{job="another-operator"}': "1+0",
    f"trainyard_certificate_expiry_timestamp_seconds{{{LEADER}}}": f"{10 * DAY}+0",
    f"trainyard_certificate_expiry_timestamp_seconds{{{STANDBY}}}": "0+0",
    f'trainyard_gateway_requests_total{{{GATEWAY}, code="200"}}': "0+100",
    f'trainyard_gateway_requests_total{{{GATEWAY}, code="403"}}': "0+10000",
    f'trainyard_gateway_requests_total{{{GATEWAY}, code="500"}}': "0+1",
    f'trainyard_gateway_writes_total{{{GATEWAY}, result="stored"}}': "0+50",
    f'trainyard_gateway_writes_total{{{GATEWAY}, result="conflict"}}': "0+50",
    f'trainyard_gateway_writes_total{{{GATEWAY}, result="failed"}}': "0+1",
    f'trainyard_gateway_token_reviews_total{{{GATEWAY}, result="refused"}}': "0+100",
    f'trainyard_gateway_token_reviews_total{{{GATEWAY}, result="failed"}}': "0+1",
    f"trainyard_gateway_oldest_held_report_age_seconds{{{GATEWAY}}}": "250+0",
    f"trainyard_gateway_unwritable_jobs{{{GATEWAY}}}": "0+0",
    f'trainyard_gateway_history_writes_total{{{GATEWAY}, result="stored"}}': "0+500",
    f'trainyard_gateway_history_writes_total{{{GATEWAY}, result="conflict"}}': "0+500",
    f'trainyard_gateway_history_writes_total{{{GATEWAY}, result="failed"}}': "0+1",
    f'trainyard_gateway_history_writes_total{{{SPARE}, result="stored"}}': "0+0",
    f'trainyard_gateway_remote_write_requests_total{{{GATEWAY}, result="sent"}}': "0+500",
    f'trainyard_gateway_remote_write_requests_total{{{GATEWAY}, result="retried"}}': "0+10",
    f'trainyard_gateway_remote_write_requests_total{{{SPARE}, result="sent"}}': "0+0",
    f'trainyard_job_progress_percent{{{JOB}, source="gateway", replica="a"}}': "0+1",
    f'trainyard_job_progress_percent{{{JOB}, source="gateway", replica="b"}}': "0+1",
    f'trainyard_job_phase{{{LEADER}, {JOB}, phase="Running"}}': "1+0",
    f"trainyard_job_restarts{{{LEADER}, {JOB}}}": "7+0x20 8+0",
    f"trainyard_job_disruptions{{{LEADER}, {JOB}}}": "9+0x20 10+0",
    f'trainyard_job_phase{{{LEADER}, {ENDED}, phase="Failed"}}': "1+0",
    f"trainyard_job_restarts{{{LEADER}, {ENDED}}}": "0+0x10 3+0",
    f"trainyard_job_disruptions{{{LEADER}, {ENDED}}}": "0+0",
    f"trainyard_job_series_dropped{{{LEADER}}}": "0+0",
}

# The series that changes, its values, and the alert's own labels and `$value` as its summary shows it.
TROUBLES = {
    "TrainyardControllerDown": (f"up{{{LEADER}}}", "0+0", {}, ""),
    "TrainyardNoLeader": (f"leader_election_master_status{{{LEADER}}}", "0+0", {}, ""),
    "TrainyardJobSetMissing": (f"trainyard_jobset_installed{{{LEADER}}}", "0+0", {}, ""),
    "TrainyardReconcilesFailing": (f"controller_runtime_reconcile_errors_total{{{LEADER}}}", "0+50", {}, "50%"),
    "TrainyardReconcileBacklog": (f"workqueue_depth{{{LEADER}}}", "500+0", {}, "500"),
    "TrainyardCertificateExpiring": (
        f"trainyard_certificate_expiry_timestamp_seconds{{{GATEWAY}}}",
        f"{2 * DAY}+0",
        {"job": "trainyard-gateway"},
        "",
    ),
    "TrainyardGatewayDown": (f"up{{{GATEWAY}}}", "0+0", {}, ""),
    "TrainyardReportsFailing": (f'trainyard_gateway_requests_total{{{GATEWAY}, code="500"}}', "0+100", {}, "50%"),
    "TrainyardStatusWritesFailing": (
        f'trainyard_gateway_writes_total{{{GATEWAY}, result="failed"}}',
        "0+100",
        {},
        "50%",
    ),
    "TrainyardTokenReviewsFailing": (
        f'trainyard_gateway_token_reviews_total{{{GATEWAY}, result="failed"}}',
        "0+100",
        {},
        "50%",
    ),
    "TrainyardJobsUnwritable": (f"trainyard_gateway_unwritable_jobs{{{SPARE}}}", "3+0", {}, "3"),
    "TrainyardStatusesStale": (f"trainyard_gateway_oldest_held_report_age_seconds{{{SPARE}}}", "900+0", {}, "15m 0s"),
    "TrainyardHistoryWritesFailing": (
        f'trainyard_gateway_history_writes_total{{{SPARE}, result="not_served"}}',
        "0+1",
        {},
        "100%",
    ),
    "TrainyardRemoteWriteFailing": (
        f'trainyard_gateway_remote_write_requests_total{{{SPARE}, result="retried"}}',
        "0+2",
        {},
        "100%",
    ),
    "TrainyardJobStalled": (
        f'trainyard_job_phase{{{LEADER}, {JOB}, phase="Stalled"}}',
        "1+0",
        {"namespace": "team", "trainjob": "llama"},
        "",
    ),
    "TrainyardJobKeepsRestarting": (
        f"trainyard_job_disruptions{{{LEADER}, {JOB}}}",
        "9+0x20 11+0",
        {"namespace": "team", "trainjob": "llama"},
        "3",
    ),
    "TrainyardJobSeriesDropped": (f"trainyard_job_series_dropped{{{LEADER}}}", "7+0", {}, ""),
}


def promtool_test(folder, series, firing):
    """Nothing fires in the first minutes, and after the hour exactly these do."""
    checks = [{"eval_time": "4m", "alertname": name, "exp_alerts": []} for name in RULES]
    checks += [{"eval_time": "1h", "alertname": name, "exp_alerts": firing.get(name, [])} for name in RULES]
    inputs = [{"series": name, "values": f"{values}x60"} for name, values in series.items()]
    test = {"interval": "1m", "input_series": inputs, "alert_rule_test": checks}
    (folder / "test.json").write_text(json.dumps({"rule_files": [str(FILE)], "tests": [test]}))
    subprocess.run([project.tool("promtool"), "test", "rules", folder / "test.json"], check=True)


def test_a_healthy_installation_raises_nothing(tmp_path):
    promtool_test(tmp_path, HEALTHY, {})


@pytest.mark.parametrize("name", RULES)
def test_an_alert_fires_alone_once_its_trouble_lasts(tmp_path, name):
    series, values, labels, shown = TROUBLES[name]
    summary = re.sub(r"{{ \$value[^}]*}}", shown, RULES[name]["annotations"]["summary"])
    summary = re.sub(r"{{ \$labels\.(\w+) }}", lambda found: labels[found[1]], summary)
    alert = {"exp_labels": labels | RULES[name]["labels"], "exp_annotations": {"summary": summary}}
    promtool_test(tmp_path, HEALTHY | {series: values}, {name: [alert]})


def test_the_chart_ships_the_rules_and_the_dashboard_as_they_are():
    objects = Helm().render({"metrics": {"alerts": {"enabled": True}, "dashboard": {"enabled": True}}})
    assert pick(objects, "PrometheusRule", "trainyard")["spec"] == yaml.safe_load(FILE.read_text())
    shipped = pick(objects, "ConfigMap", "trainyard-dashboard")["data"]["trainyard.json"]
    assert json.loads(shipped) == json.loads((CHART / "monitoring/dashboard.json").read_text())


def test_the_manual_lists_every_alert():
    listed = [row[:3] for row in manual.rows("metrics.md", "Alerts")]
    assert listed == [[name, rule["labels"]["severity"], rule["for"]] for name, rule in RULES.items()]
