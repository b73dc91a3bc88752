use std::time::Duration;

use super::*;

fn parse(body: &str) -> Result<Configuration, Error> {
    let header = "apiVersion: config.trainer.kubeflow.org/v1alpha1\nkind: Configuration\n";
    Configuration::parse(format!("{header}{body}").as_bytes())
}

#[test]
fn blank_keys_mean_their_defaults() {
    let blanks = "tls:\nwebhook: {host: '', port: null}\njobs: {ttlAfterFinished: ''}\nmetrics: {bindAddress: ''}";
    assert_eq!(parse(blanks), Ok(Configuration::default()));
}

#[test]
fn the_defaults_written_out_read_back() {
    let written = yaml::to_string(&serde_json::to_value(Configuration::default()).unwrap()).unwrap();
    assert_eq!(parse(&written), Ok(Configuration::default()));
}

#[test]
fn given_keys_leave_their_neighbours_alone() {
    let config = parse(
        "statusServer: {qps: 0.5, tokenReview: {burst: 7}}\n\
         controller: {groupKindConcurrency: {TrainingRuntime.trainer.kubeflow.org: 3}}\n\
         certManagement: {webhookServiceName: hooks}\n\
         health: {healthProbeBindAddress: '[::1]:81'}\n\
         metrics: {bindAddress: 0}\n\
         tls: {minVersion: 1.3}\n\
         jobs: {ttlAfterFinished: 1d}",
    )
    .unwrap();
    assert_eq!((config.status_server.qps, config.status_server.burst), (0.5, 10));
    assert_eq!(config.status_server.token_review, TokenReview { qps: 50.0, burst: 7 });
    assert_eq!(["TrainJob", "TrainingRuntime"].map(|kind| config.controller.concurrency(kind)), [5, 3]);
    assert_eq!(config.status_service_name(), "hooks");
    assert_eq!(config.health.health_probe_bind_address, BindAddress::On { host: "::1".into(), port: 81 });
    assert_eq!(config.metrics.bind_address, BindAddress::Off);
    assert_eq!(config.tls.min_version, TlsVersion::V1_3);
    assert_eq!(config.jobs.ttl_after_finished, Some(Duration::from_secs(86_400)));
}

#[test]
fn metrics_auth_has_two_spellings() {
    for (auth, wanted) in [("true", true), ("{enabled: true}", true), ("{enabled: false}", false), ("{}", false)] {
        assert_eq!(parse(&format!("metrics: {{auth: {auth}}}")).unwrap().metrics.auth, wanted, "{auth}");
    }
}

#[test]
fn each_mistake_is_named_by_its_key() {
    for (body, start) in [
        ("statusServer: {qsp: 5}", "statusServer.qsp: unknown key `qsp`, expected one of `port`, `qps`"),
        ("statusServer: {qsp: }", "statusServer.qsp: unknown key"),
        ("featureGates: {Warp: true}", "featureGates.Warp: unknown key"),
        ("statusServer: {port: 70000}", "statusServer.port: invalid value: integer `70000`, expected a port"),
        ("webhook: {port: 0}", "webhook.port: expected a port"),
        ("webhook: [1]", "webhook: expected a section"),
        ("statusServer: {history: {memoryMiB: 0}}", "statusServer.history.memoryMiB: must be 1 or more"),
        ("statusServer: {remoteWrite: {url: 'prometheus:9090'}}", "statusServer.remoteWrite.url: must begin with"),
        ("statusServer: {remoteWrite: {caFile: /ca}}", "statusServer.remoteWrite.url: is missing"),
        ("statusServer: {qps: 0}", "statusServer.qps: 0 is too low"),
        ("statusServer: {qps: .inf}", "statusServer.qps: invalid type"),
        ("statusServer: {tokenReview: {burst: 0}}", "statusServer.tokenReview.burst: must be 1"),
        ("statusServer: {serviceName: a.b}", "statusServer.serviceName: \"a.b\" is not a valid name"),
        ("statusServer: {secretName: kubeflow-trainer-webhook-cert}", "statusServer.secretName: must not"),
        ("metrics: {bindAddress: 8443}", "metrics.bindAddress: 8443 is not an address"),
        ("metrics: {auth: true, secureServing: false}", "metrics.auth:"),
        ("metrics: {auth: {enabled: true}, secureServing: false}", "metrics.auth:"),
        ("metrics: {auth: {enable: true}}", "metrics.auth.enable: unknown key"),
        ("metrics: {auth: {enabled: 1}}", "metrics.auth.enabled: expected true or false"),
        ("statusServer: {tokenIssuer: {url: 'http://a'}}", "statusServer.tokenIssuer.url: must begin with https://"),
        ("leaderElection: {leaseDuration: 15}", "leaderElection.leaseDuration: 15: not a duration"),
        ("leaderElection: {leaseDuration: 5s}", "leaderElection.renewDeadline: must be less"),
        ("jobs: {ttlAfterFinished: -1h}", "jobs.ttlAfterFinished: \"-1h\": a duration can't be negative"),
        ("controller: {groupKindConcurrency: {TrainJob: 2}}", "controller.groupKindConcurrency.TrainJob: unknown"),
        ("tls: {minVersion: '1.4'}", "tls.minVersion:"),
        ("tls: {nextProtos: [h3]}", "tls.nextProtos[0]: unknown value `h3`"),
        ("---\nkind: Other", "expected one YAML document, found 2"),
    ] {
        let error = parse(body).unwrap_err().to_string();
        assert!(error.starts_with(start), "{body}: {error}");
    }
    assert!(Configuration::parse(b"kind: Configuration").unwrap_err().to_string().starts_with("apiVersion: must be"));
}

#[test]
fn the_gates_flag_sets_only_the_gates_that_it_names() {
    let mut gates = FeatureGates { train_job_status: true, runtime_finalizers: false };
    gates.apply(" TrainJobStatus = False,").unwrap();
    assert_eq!(gates, FeatureGates { train_job_status: false, runtime_finalizers: false });
    assert!(gates.apply("Warp=true").unwrap_err().to_string().starts_with("Warp: unknown gate"));
    assert!(gates.apply("TrainJobStatus").unwrap_err().to_string().contains("TrainJobStatus=true"));
}
