//! Pod templates that JobSet accepts and the API server then refuses.
//!
//! Most of these only warn, because a cluster's own webhooks may still complete a pod.

use std::collections::HashSet;

use k8s_openapi::api::core::v1::{Container, ResourceRequirements};

use super::jobset::claim_names;
use crate::findings::Findings;
use crate::quantity::Amount;
use crate::render::draft::{Draft, container_field, step_field};
use crate::render::pod::{Step, mounts};

/// What a pod's containers may refer to, by name.
struct Offers<'a> {
    volumes: HashSet<&'a str>,
    /// JobSet adds these to every pod.
    claimed_volumes: &'a HashSet<&'a str>,
    resource_claims: HashSet<&'a str>,
}

pub fn check(draft: &mut Draft) {
    let (spec, findings) = (&draft.jobset.spec, &mut draft.findings);
    let claimed_volumes = &claim_names(spec).collect();
    for step in &spec.replicated_jobs {
        if step.containers().is_empty() {
            findings.error(step_field(&step.name), "has no containers; add one");
        }
        let resource_claims = step.pod().into_iter().flat_map(|pod| pod.resource_claims.iter().flatten());
        let offers = Offers {
            volumes: step.volumes().iter().map(|volume| volume.name.as_str()).collect(),
            claimed_volumes,
            resource_claims: resource_claims.map(|claim| claim.name.as_str()).collect(),
        };
        for container in step.all_containers() {
            check_container(&container_field(&step.name, &container.name), container, &offers, findings);
        }
    }
}

fn check_container(field: &str, container: &Container, offers: &Offers, findings: &mut Findings) {
    if container.image.as_deref().is_none_or(str::is_empty) {
        findings.warn(field, "has no image, so its pods will be refused; set one in the job or the runtime");
    }
    for name in mounts(container).iter().map(|mount| mount.name.as_str()) {
        if !offers.volumes.contains(name) && !offers.claimed_volumes.contains(name) {
            findings.warn(field, format_args!("mounts {name}, but the pod has no such volume; add it"));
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
            findings.warn(field, problem);
        }
    }
    for name in resources.claims.iter().flatten().map(|claim| &claim.name) {
        if !offers.resource_claims.contains(name.as_str()) {
            findings.warn(
                field,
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
