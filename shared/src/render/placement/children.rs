//! On a resume, JobSet merges its pod templates into the Jobs that it already has. It never takes anything out.

use std::collections::BTreeMap;

use k8s_openapi::api::{batch::v1::Job, core::v1::Toleration};

use crate::api::JobSet;
use crate::names::label::REPLICATED_JOB;
use crate::render::pod::Step;

/// Whether a child Job carries placement that the JobSet no longer has, so that it must be made anew.
///
/// What a cluster's own webhooks add to every Job looks the same, so delete a stale Job once and don't wait for its
/// replacement to pass.
pub fn is_stale(child: &Job, jobset: &JobSet) -> bool {
    let name = child.metadata.labels.as_ref().and_then(|labels| labels.get(REPLICATED_JOB));
    let step = jobset.spec.replicated_jobs.iter().find(|step| Some(&step.name) == name);
    let (Some(has), Some(wanted)) = (child.spec.as_ref().map(|spec| &spec.template), step.and_then(Step::pod_template))
    else {
        return false;
    };
    let [has_metadata, metadata] = [has, wanted].map(|pod| pod.metadata.clone().unwrap_or_default());
    let (Some(has), Some(wanted)) = (&has.spec, &wanted.spec) else { return false };

    // Go drops empty strings from the child, and the template may still have them.
    let text = |field: &Option<String>| field.clone().unwrap_or_default();
    let tolerations = |list: &Option<Vec<Toleration>>| -> Vec<_> {
        let own = list.iter().flatten().filter(|it| !is_added_by_controllers(&text(&it.key)));
        own.map(|it| ([&it.key, &it.operator, &it.value, &it.effect].map(text), it.toleration_seconds)).collect()
    };
    let tolerated = tolerations(&wanted.tolerations);
    let gates = wanted.scheduling_gates.as_deref().unwrap_or_default();

    has_other_keys(&has_metadata.labels, &metadata.labels)
        || has_other_keys(&has_metadata.annotations, &metadata.annotations)
        || has_other_keys(&has.node_selector, &wanted.node_selector)
        || tolerations(&has.tolerations).iter().any(|toleration| !tolerated.contains(toleration))
        || has.scheduling_gates.iter().flatten().any(|gate| !gates.contains(gate))
}

/// A changed value does reach the Job, so only keys count.
fn has_other_keys(has: &Option<BTreeMap<String, String>>, wanted: &Option<BTreeMap<String, String>>) -> bool {
    let is_wanted = |key: &String| wanted.as_ref().is_some_and(|wanted| wanted.contains_key(key));
    has.iter().flat_map(BTreeMap::keys).any(|key| !is_wanted(key) && !is_added_by_controllers(key))
}

fn is_added_by_controllers(key: &str) -> bool {
    let domain = key.split_once('/').map(|(domain, _)| domain);
    matches!(key, "controller-uid" | "job-name")
        || domain.is_some_and(|domain| domain == "batch.kubernetes.io" || domain.ends_with("jobset.sigs.k8s.io"))
}
