//! Pod templates that JobSet accepts and the API server then refuses.
//!
//! Most of these only warn, because a cluster's own webhooks may still complete a pod.

use k8s_openapi::api::core::v1::{Container, ResourceRequirements};

use super::jobset::claim_names;
use crate::api::{JobSetSpec, ReplicatedJob};
use crate::findings::Findings;
use crate::quantity::Amount;
use crate::render::draft::{Draft, step_field};
use crate::render::pod::{Step, mounts};

pub fn check(draft: &mut Draft) {
    let (spec, findings) = (&draft.jobset.spec, &mut draft.findings);
    for step in &spec.replicated_jobs {
        if step.containers().is_empty() {
            findings.error(step_field(&step.name), "has no containers; add one");
        }
        for container in step.all_containers() {
            check_container(spec, step, container, findings);
        }
    }
}

fn check_container(spec: &JobSetSpec, step: &ReplicatedJob, container: &Container, findings: &mut Findings) {
    let field = format!("replicatedJobs[{}].containers[{}]", step.name, container.name);
    if container.image.as_deref().is_none_or(str::is_empty) {
        findings.warn(&field, "has no image, so its pods will be refused; set one in the job or the runtime");
    }
    for name in mounts(container).iter().map(|mount| &mount.name) {
        if step.volumes().iter().all(|volume| volume.name != *name) && claim_names(spec).all(|claim| claim != name) {
            findings.warn(&field, format_args!("mounts {name}, but the pod has no such volume; add it"));
        }
    }
    let Some(resources) = &container.resources else { return };
    for (name, request) in resources.requests.iter().flatten() {
        let Some(limit) = resources.limits.as_ref().and_then(|limits| limits.get(name)) else { continue };
        let (request, limit) = (Amount::of(request), Amount::of(limit));
        // Extended resources, which have a domain, can't be overcommitted.
        if request > limit || name.contains('/') && request != limit {
            let problem = format_args!(
                "requests {request} of {name} with a limit of {limit}, so its pods will be refused; \
                 set both in spec.trainer.resourcesPerNode, or correct the runtime"
            );
            findings.warn(&field, problem);
        }
    }
    let claims = step.pod().and_then(|pod| pod.resource_claims.as_deref()).unwrap_or_default();
    for name in resources.claims.iter().flatten().map(|claim| &claim.name) {
        if claims.iter().all(|claim| claim.name != *name) {
            findings.warn(
                &field,
                format_args!("claims {name}, which the pod lacks; add it to resourceClaims in the runtime"),
            );
        }
    }
}

pub fn check_quantities(field: &str, resources: &ResourceRequirements, findings: &mut Findings) {
    for (side, quantities) in [("requests", &resources.requests), ("limits", &resources.limits)] {
        for (name, quantity) in quantities.iter().flatten() {
            if Amount::parse(&quantity.0).is_none_or(|amount| amount < Amount::ZERO) {
                let problem = "must be a quantity of 0 or more, such as 2, 500m or 4Gi";
                findings.error(format_args!("{field}.{side}[{name}]"), problem);
            }
        }
    }
}
