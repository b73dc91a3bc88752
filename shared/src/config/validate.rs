//! The rules that a field's type can't express.

use std::time::Duration;

use super::{Configuration, Error, JobDefault, LeaderElection, StatusServer, sections::DEFAULT_CONCURRENCY};
use crate::{dns, health::Options, names::GROUP};

pub fn check(config: &Configuration) -> Result<(), Error> {
    listeners(config)?;
    budgets(config)?;
    names(config)?;
    election(&config.leader_election)?;
    curves(&config.status_server)?;
    for JobDefault { key, annotation, value } in config.jobs.defaults() {
        Options::default().set(annotation, &value).map_err(|problem| Error::key(format!("jobs.{key}"), problem))?;
    }
    for (key, workers) in &config.controller.group_kind_concurrency {
        let path = format!("controller.groupKindConcurrency.{key}");
        let known = DEFAULT_CONCURRENCY.map(|(kind, _)| format!("{kind}.{GROUP}"));
        require(known.contains(key), &path, format!("unknown kind, expected one of {}", known.join(", ")))?;
        require((1..=10_000).contains(workers), &path, "must be from 1 to 10000")?;
    }
    let is_https = config.status_server.token_issuer.url.as_ref().is_none_or(|url| url.starts_with("https://"));
    require(is_https, "statusServer.tokenIssuer.url", "must begin with https://; leave it out to ask the API server")?;
    let lifetime = config.cert_management.leaf_lifetime;
    require(lifetime >= Duration::from_secs(3), "certManagement.leafLifetime", "must be 3s or more")
}

fn listeners(config: &Configuration) -> Result<(), Error> {
    for (key, port) in [("webhook.port", config.webhook.port), ("statusServer.port", config.status_server.port)] {
        require(port != 0, key, "expected a port from 1 to 65535")?;
    }
    let paths = [&config.health.readiness_endpoint_name, &config.health.liveness_endpoint_name];
    let [ready, live] = paths.map(|path| path.trim_matches('/'));
    require(ready != live, "health.readinessEndpointName", "must differ from livenessEndpointName")?;
    require(config.status_server.max_body_bytes > 0, "statusServer.maxBodyBytes", "must be 1 or more")?;
    require(config.status_server.max_connections >= 16, "statusServer.maxConnections", "must be 16 or more")?;
    let exposes_tokens = config.metrics.auth && !config.metrics.secure_serving;
    require(!exposes_tokens, "metrics.auth", "scrapers' tokens would travel in the clear; set metrics.secureServing")
}

fn budgets(config: &Configuration) -> Result<(), Error> {
    let (client, status) = (&config.client_connection, &config.status_server);
    let rate = |key: &str, qps: f64| require(qps >= 0.001, key, format!("{qps} is too low; use 0.001 or more"));
    for (section, qps, burst) in [
        ("clientConnection", client.qps, client.burst),
        ("statusServer", status.qps, status.burst),
        ("statusServer.tokenReview", status.token_review.qps, status.token_review.burst),
    ] {
        rate(&format!("{section}.qps"), qps)?;
        require(burst > 0, &format!("{section}.burst"), "must be 1 or more")?;
    }
    rate("statusServer.shutdownQPS", status.shutdown_qps)
}

fn curves(settings: &StatusServer) -> Result<(), Error> {
    let problem = "must be 1 or more; to store no curves, set statusServer.history.enable to false";
    require(settings.history.memory_mib > 0, "statusServer.history.memoryMiB", problem)?;
    let (remote, key) = (&settings.remote_write, "statusServer.remoteWrite.url");
    let Some(url) = &remote.url else {
        let has_files = remote.bearer_token_file.is_some() || remote.ca_file.is_some();
        return require(!has_files, key, "is missing; set it, or leave out bearerTokenFile and caFile");
    };
    let is_http = url.starts_with("http://") || url.starts_with("https://");
    require(is_http, key, "must begin with http:// or https://, as in http://prometheus:9090/api/v1/write")
}

fn names(config: &Configuration) -> Result<(), Error> {
    let (certs, election) = (&config.cert_management, &config.leader_election);
    for (key, name, dotted) in [
        ("certManagement.webhookServiceName", certs.webhook_service_name.as_str(), false),
        ("certManagement.webhookSecretName", &certs.webhook_secret_name, true),
        ("statusServer.serviceName", config.status_service_name(), false),
        ("statusServer.secretName", &config.status_server.secret_name, true),
        ("leaderElection.resourceName", &election.resource_name, true),
        ("leaderElection.resourceNamespace", &election.resource_namespace, false),
    ] {
        let longest = if dotted { dns::LONGEST_SUBDOMAIN } else { dns::LONGEST_LABEL };
        let valid = if dotted { dns::is_subdomain(name) } else { name.is_empty() || dns::is_label(name) };
        let problem =
            format!("{name:?} is not a valid name; use up to {longest} lower-case letters, digits and dashes");
        require(valid, key, problem)?;
    }
    let separate = config.status_server.secret_name != certs.webhook_secret_name;
    require(separate || !certs.enable, "statusServer.secretName", "must not be the Secret that holds the CA's key")
}

fn election(election: &LeaderElection) -> Result<(), Error> {
    if !election.leader_elect {
        return Ok(());
    }
    let LeaderElection { lease_duration: lease, renew_deadline: renew, retry_period: retry, .. } = *election;
    require(election.resource_lock == "leases", "leaderElection.resourceLock", "only leases is supported")?;
    // A Lease stores whole seconds.
    require(lease >= Duration::from_secs(1), "leaderElection.leaseDuration", "must be 1s or more")?;
    require(renew < lease, "leaderElection.renewDeadline", "must be less than leaseDuration")?;
    require(!retry.is_zero() && retry < renew, "leaderElection.retryPeriod", "must be above 0 and below renewDeadline")
}

fn require(holds: bool, key: &str, problem: impl ToString) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::key(key, problem)) }
}
