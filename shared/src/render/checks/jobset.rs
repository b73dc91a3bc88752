//! References within the JobSet, which JobSet's webhook would refuse after the job was admitted.

use std::collections::{BTreeSet, HashSet};

use super::MAX_PODS;
use crate::api::JobSetSpec;
use crate::findings::Findings;
use crate::names::label::WEBHOOK_VALIDATION;
use crate::render::draft::{Draft, step_field};
use crate::render::pod::{Step, mounts};

const JOB_FAILURES: [&str; 5] =
    ["BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes", "MaxFailedIndexesExceeded", "PodFailurePolicy"];

pub fn check(draft: &mut Draft) {
    let (spec, findings) = (&draft.jobset.spec, &mut draft.findings);
    if spec.replicated_jobs.is_empty() {
        findings.error("the runtime's template.spec.replicatedJobs", "is empty, so there is nothing to run; add one");
    }
    // A count that came from the job has been reported under the job's field.
    let reported = draft.overrides.num_nodes.is_some_and(|nodes| nodes > MAX_PODS);
    // Its webhook may have been bypassed.
    let is_validated = draft.runtime.label(WEBHOOK_VALIDATION) != Some("disabled");
    for (index, step) in spec.replicated_jobs.iter().enumerate() {
        let (field, earlier) = (step_field(&step.name), &spec.replicated_jobs[..index]);
        let replicas = step.replicas.unwrap_or(1);
        if step.count() > MAX_PODS && !reported {
            findings.error(&field, format_args!("has {} pods in one Job; use at most {MAX_PODS}", step.count()));
        }
        if replicas < 0 || step.count().checked_mul(replicas).is_none() {
            findings.error(&field, format_args!("can't have {replicas} replicas; use 1 or a few more"));
        }
        if let Some(role) = step.role().filter(|role| is_validated && step.container(role.container()).is_none()) {
            let (label, container) = (role.label(), role.container());
            findings.error(&field, format_args!("a {label} needs a container named {container}; add or rename one"));
        }
        if earlier.iter().any(|other| other.name == step.name) {
            findings.error(&field, "is there twice; rename one");
        }
        for missing in step.depends_on.iter().filter(|it| earlier.iter().all(|other| other.name != it.name)) {
            let problem = format_args!("depends on {}, which must be a replicated job listed before it", missing.name);
            findings.error(&field, problem);
        }
    }
    check_targets(spec, findings);
    check_failure_rules(spec, findings);
    check_coordinator(spec, findings);
    check_claims(spec, findings);
}

fn check_targets(spec: &JobSetSpec, findings: &mut Findings) {
    let steps: HashSet<_> = spec.replicated_jobs.iter().map(|step| &step.name).collect();
    let success = spec.success_policy.iter().map(|policy| ("successPolicy", &policy.target_replicated_jobs));
    let rules = spec.failure_policy.iter().flat_map(|policy| &policy.rules);
    for (policy, targets) in success.chain(rules.map(|rule| ("failurePolicy", &rule.target_replicated_jobs))) {
        for target in targets.iter().filter(|target| !steps.contains(target)) {
            let problem = format_args!("targets {target}, which is not a replicated job; correct the name");
            findings.error(format_args!("the runtime's {policy}"), problem);
        }
    }
}

fn check_failure_rules(spec: &JobSetSpec, findings: &mut Findings) {
    let rules = spec.failure_policy.as_ref().map_or(&[][..], |policy| &policy.rules);
    let mut names = HashSet::new();
    for (index, rule) in rules.iter().enumerate() {
        let (field, name) = (format!("the runtime's failurePolicy.rules[{index}]"), &rule.name);
        let is_valid = name.len() <= 128
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && !name.ends_with([',', ':'])
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_,:".contains(c));
        // JobSet names a rule that has no name.
        if !name.is_empty() && (!is_valid || !names.insert(name)) {
            findings.error(&field, "needs a name of its own, made of letters, digits and '_', such as onEviction");
        }
        if rule.on_job_failure_reasons.iter().any(|reason| !JOB_FAILURES.contains(&reason.as_str())) {
            findings.error(&field, format_args!("has an unknown reason; use {}", JOB_FAILURES.join(", ")));
        }
    }
}

fn check_coordinator(spec: &JobSetSpec, findings: &mut Findings) {
    let Some(coordinator) = &spec.coordinator else { return };
    let (job, pod) = (coordinator.job_index.unwrap_or(0), coordinator.pod_index.unwrap_or(0));
    let exists = spec.replicated_jobs.iter().any(|step| {
        step.name == coordinator.replicated_job
            && step.is_indexed()
            && (0..step.replicas.unwrap_or(1).into()).contains(&job)
            && (0..step.count().into()).contains(&pod)
    });
    if !exists {
        let name = &coordinator.replicated_job;
        let problem =
            format_args!("this job has no indexed pod {pod} in Job {job} of {name}; correct it, or use more nodes");
        findings.error("the runtime's coordinator", problem);
    }
}

fn check_claims(spec: &JobSetSpec, findings: &mut Findings) {
    let claims: BTreeSet<_> = claim_names(spec).collect();
    let field = |claim: &str| format!("the runtime's volumeClaimPolicies[{claim}]");
    let all_mounts = spec.replicated_jobs.iter().flat_map(Step::all_containers).flat_map(mounts);
    let mounted: BTreeSet<_> = all_mounts.map(|mount| mount.name.as_str()).collect();
    for claim in claims.difference(&mounted) {
        findings.error(field(claim), "no container mounts it; add a volumeMount of that name, or remove the claim");
    }
    for step in &spec.replicated_jobs {
        for volume in step.volumes().iter().filter(|volume| claims.contains(volume.name.as_str())) {
            let problem =
                format_args!("replicated job {} also has a volume of that name; rename the volume", step.name);
            findings.error(field(&volume.name), problem);
        }
    }
}

/// JobSet adds a volume for each of these.
pub fn claim_names(spec: &JobSetSpec) -> impl Iterator<Item = &str> {
    let claims = spec.volume_claim_policies.iter().flat_map(|policy| &policy.templates);
    claims.filter_map(|claim| claim.metadata.name.as_deref())
}
