//! What trainer pods need to report progress: the gateway's address, its CA, and a token for this job alone.

use k8s_openapi::api::core::v1::{
    ConfigMapProjection, KeyToPath, ProjectedVolumeSource, ServiceAccountTokenProjection, Volume, VolumeProjection,
};
use serde_json::json;

use super::Plugin;
use crate::findings::Findings;
use crate::limits::LONGEST_NAME;
use crate::names::{TOKEN_VOLUME, status_audience};
use crate::render::draft::{Draft, container_field};
use crate::render::pod::{Step, mounts, read_only_mount, set_env, set_mount, variable};
use crate::render::{Companion, CompanionKind, StatusEndpoint};
use crate::text::clip;

const FOLDER: &str = "/var/run/secrets/kubeflow/trainer";
const CA_FILE: &str = "ca.crt";
const TOKEN_FILE: &str = "token";

pub struct Status;

impl Plugin for Status {
    fn apply(&self, draft: &mut Draft) {
        let Some(StatusEndpoint { service, namespace, port, ca }) = &draft.settings.status else { return };
        let own_namespace = draft.job.metadata.namespace.as_deref().unwrap_or("default");
        let audience = status_audience(clip(own_namespace, LONGEST_NAME), &draft.name);
        let variables = [
            variable(
                "KUBEFLOW_TRAINER_SERVER_URL",
                format!("https://{service}.{namespace}.svc:{port}/apis/{audience}"),
            ),
            variable("KUBEFLOW_TRAINER_SERVER_CA_CERT", format!("{FOLDER}/{CA_FILE}")),
            variable("KUBEFLOW_TRAINER_SERVER_TOKEN", format!("{FOLDER}/{TOKEN_FILE}")),
        ];
        let config_map = ca_config_map(&draft.name, ca);
        warn_of_replaced_mounts(draft);
        if let Some(trainer) = draft.trainer_mut() {
            trainer.set_volume(volume(audience, &config_map.name));
            for container in &mut trainer.pod_mut().containers {
                set_env(container, &variables);
                set_mount(container, read_only_mount(TOKEN_VOLUME, FOLDER));
            }
        }
        draft.companions.push(config_map);
    }
}

/// Kubeflow Trainer replaces them too.
fn warn_of_replaced_mounts(draft: &mut Draft) {
    let Some(trainer) = draft.trainer() else { return };
    let mut findings = Findings::default();
    for container in trainer.containers() {
        for mount in mounts(container).iter().filter(|mount| mount.mount_path == FOLDER && mount.name != TOKEN_VOLUME) {
            let problem = format_args!(
                "its mount of {} is replaced, because the token for progress reports goes to {FOLDER}; \
                 choose another mountPath",
                mount.name
            );
            findings.warn(container_field(&trainer.name, &container.name), problem);
        }
    }
    draft.findings.extend(findings);
}

pub fn ca_config_map(job_name: &str, ca: &str) -> Companion {
    Companion::new(CompanionKind::ConfigMap, format!("{job_name}-tls-config"), json!({"data": {CA_FILE: ca}}))
}

fn volume(audience: String, config_map: &str) -> Volume {
    let token = ServiceAccountTokenProjection {
        audience: Some(audience),
        expiration_seconds: Some(3600),
        path: TOKEN_FILE.into(),
        ..Default::default()
    };
    let items = Some(vec![KeyToPath { key: CA_FILE.into(), path: CA_FILE.into(), ..Default::default() }]);
    let ca = ConfigMapProjection { name: config_map.into(), items, optional: None };
    let sources = Some(vec![
        VolumeProjection { service_account_token: Some(token), ..Default::default() },
        VolumeProjection { config_map: Some(ca), ..Default::default() },
    ]);
    let projected = Some(ProjectedVolumeSource { sources, ..Default::default() });
    Volume { name: TOKEN_VOLUME.into(), projected, ..Volume::default() }
}
