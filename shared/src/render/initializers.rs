//! `spec.initializer`: what the runtime's download steps fetch.

use k8s_openapi::api::core::v1::{EnvFromSource, SecretEnvSource};

use super::draft::Draft;
use super::pod::{Step, mounts, set_env, variable};
use crate::api::Download;
use crate::api::Role;
use crate::names::label::ANCESTOR;

/// The volume that carries a download to the trainer.
const VOLUME: &str = "initializer";

pub fn apply(draft: &mut Draft) {
    let Some(initializer) = &draft.job.spec.initializer else { return };
    if let Some(dataset) = &initializer.dataset {
        apply_one(draft, Role::DatasetInitializer, "spec.initializer.dataset", dataset);
    }
    if let Some(model) = &initializer.model {
        apply_one(draft, Role::ModelInitializer, "spec.initializer.model", model);
    }
}

fn apply_one(draft: &mut Draft, role: Role, field: &str, download: &Download) {
    let name = role.container();
    // The data cache serves its dataset over the network.
    let is_cache = download.storage_uri.as_ref().is_some_and(|uri| uri.starts_with("cache://"));
    let needs_volume = !(is_cache && role == Role::DatasetInitializer);

    let mut found = false;
    let steps = draft.jobset.spec.replicated_jobs.iter_mut().filter(|step| step.role() == Some(role));
    for container in steps.filter_map(|step| step.container_mut(name)) {
        found = true;
        set_env(container, download.storage_uri.as_ref().map(|uri| variable("STORAGE_URI", uri)).as_slice());
        set_env(container, &download.env);
        if let Some(secret) = &download.secret_ref {
            let secret_ref = Some(SecretEnvSource { name: secret.name.clone(), optional: None });
            container.env_from.get_or_insert_default().push(EnvFromSource { secret_ref, ..EnvFromSource::default() });
        }
        if needs_volume && !mounts(container).iter().any(|mount| mount.name == VOLUME) {
            let problem = format_args!(
                "container {name} has no volumeMount named {VOLUME} to download to; \
                 add one in the runtime or in spec.runtimePatches"
            );
            draft.findings.error(field, problem);
        }
    }
    if !found {
        let problem = format_args!(
            "the runtime has no replicated job labelled {ANCESTOR}: {name} with a container of that name; \
             use a runtime that has one, or remove this field"
        );
        draft.findings.error(field, problem);
    }
}
