use super::{check_snapshot, warn_if_deprecated};
use crate::api::{Runtime, TrainJob, TrainJobSpec};
use crate::findings::Findings;
use crate::health::Options;
use crate::limits::Size;
use crate::names::label;
use crate::render::{self, Settings, Step};

/// Finds nothing in a runtime whose label turns validation off.
pub fn check_runtime(runtime: &Runtime) -> Findings {
    let mut findings = Findings::default();
    if runtime.label(label::WEBHOOK_VALIDATION) == Some("disabled") {
        return findings;
    }
    if !render::size::check_runtime(runtime, Size::of(&runtime.spec), &mut findings) {
        return findings;
    }
    check_snapshot("spec", runtime, &mut findings);
    warn_if_deprecated("metadata.labels", runtime, &mut findings);
    Options::read(runtime.metadata.annotations.as_ref(), &mut findings);
    if let Some(policy) = &runtime.spec.ml_policy {
        check_count("spec.mlPolicy.numNodes", policy.num_nodes, &mut findings);
        let slots = policy.mpi.as_ref().and_then(|mpi| mpi.num_proc_per_node);
        check_count("spec.mlPolicy.mpi.numProcPerNode", slots, &mut findings);
    }
    for (index, step) in runtime.jobset_spec().into_iter().flat_map(|spec| &spec.replicated_jobs).enumerate() {
        let field = format!("spec.template.spec.replicatedJobs[{index}]");
        check_count(&format!("{field}.template.spec.parallelism"), Some(step.count()), &mut findings);
        let Some(role) = step.role() else {
            check_count(&format!("{field}.replicas"), step.replicas, &mut findings);
            continue;
        };
        let (label, container) = (role.label(), role.container());
        if let Some(replicas) = step.replicas.filter(|replicas| *replicas != 1) {
            let problem = format_args!("is {replicas}, but a {label} is always one Job; use 1");
            findings.error(format_args!("{field}.replicas"), problem);
        }
        if step.container(container).is_none() {
            let problem = format_args!("a {label} needs a container named {container}; add or rename one");
            findings.error(format_args!("{field}.template.spec.template.spec.containers"), problem);
        }
    }

    // These only warn, because a job's own settings and patches can mend some of them.
    if findings.errors.is_empty() {
        let plain = TrainJob::new("j", TrainJobSpec::default());
        for error in render::render(&plain, runtime, &Settings::default()).findings.errors {
            findings.warn("a plain job on this runtime would be refused", error);
        }
    }
    findings
}

fn check_count(field: &str, count: Option<i32>, findings: &mut Findings) {
    if let Some(count @ ..0) = count {
        findings.error(field, format_args!("{count} is negative; use 1 or more"));
    }
}
