//! `spec.runtimePatches`, applied in order to the runtime's template.

use k8s_openapi::api::core::v1::Container;
use serde_json::json;

use super::merge::merge;
use super::pod::Step;
use crate::api::{ContainerPatch, JobSet, ReplicatedJob, ReplicatedJobPatch, Role, TrainJob};
use crate::findings::Findings;

pub fn apply(job: &TrainJob, jobset: &mut JobSet, findings: &mut Findings) {
    for patch in &job.spec.runtime_patches {
        if let Some(metadata) = patch.template().and_then(|template| template.metadata.as_ref()) {
            let own = &mut jobset.metadata;
            for (map, more) in [(&mut own.labels, &metadata.labels), (&mut own.annotations, &metadata.annotations)] {
                if let Some(more) = more {
                    map.get_or_insert_default().extend(more.clone());
                }
            }
        }
        let steps = &mut jobset.spec.replicated_jobs;
        for change in patch.replicated_jobs() {
            let field = format!("spec.runtimePatches[{}].replicatedJobs[{}]", patch.manager, change.name);
            if let Some(step) = steps.iter_mut().find(|step| step.name == change.name) {
                apply_to_step(step, change.clone(), &field, findings);
            } else {
                let known = listed(steps.iter().map(|step| &step.name));
                findings.error(field, format_args!("the runtime has no such replicated job; it has {known}"));
            }
        }
    }
}

fn apply_to_step(step: &mut ReplicatedJob, change: ReplicatedJobPatch, field: &str, findings: &mut Findings) {
    let Some(mut template) = change.template else { return };
    if let Some(pod) = template.spec.as_mut().and_then(|job| job.template.as_mut()?.spec.as_mut()) {
        keep_known(&mut pod.containers, step.containers(), &format!("{field}.containers"), findings);
        keep_known(&mut pod.init_containers, step.init_containers(), &format!("{field}.initContainers"), findings);
        for container in pod.containers.iter().filter(|container| !container.env.is_empty()) {
            if let Some(instead) = own_env_field(&container.name) {
                let field = format_args!("{field}.containers[{}].env", container.name);
                findings.error(field, format_args!("a patch can't set this container's variables; use {instead}"));
            }
        }
    }

    let init_order = |step: &ReplicatedJob| listed(step.init_containers().iter().map(|container| &container.name));
    let before = init_order(step);
    let mut merged = json!(step.template);
    merge(&mut merged, &json!(template));
    match serde_json::from_value(merged) {
        Ok(merged) => step.template = merged,
        Err(_) => findings.error(field, "the patched template is not a Job; correct the patch"),
    }
    if init_order(step) != before {
        let problem = format_args!("changes the order in which they run; to keep it, list them as {before}");
        findings.warn(format_args!("{field}.initContainers"), problem);
    }
}

/// A patch has no image to give, so a container that it added could never run.
fn keep_known(patches: &mut Vec<ContainerPatch>, known: &[Container], field: &str, findings: &mut Findings) {
    patches.retain(|patch| {
        let exists = known.iter().any(|container| container.name == patch.name);
        if !exists {
            let known = listed(known.iter().map(|container| &container.name));
            let problem = format_args!("the runtime has no such container here; it has {known}");
            findings.error(format_args!("{field}[{}]", patch.name), problem);
        }
        exists
    });
}

fn own_env_field(container: &str) -> Option<&'static str> {
    let fields = [
        (Role::Trainer, "spec.trainer.env"),
        (Role::DatasetInitializer, "spec.initializer.dataset.env"),
        (Role::ModelInitializer, "spec.initializer.model.env"),
    ];
    fields.into_iter().find(|(role, _)| role.container() == container).map(|(_, field)| field)
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.map(String::as_str).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
