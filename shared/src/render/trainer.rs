//! `spec.trainer`: pod counts, and what the job changes in the `node` container.
//!
//! Kueue works out a job's quota with Kubeflow Trainer's library, so counts and resources must come out as they do
//! there. Where that is surprising, the job gets a warning.

use super::draft::{Draft, Workers, step_field};
use super::pod::{NODE, Step, set_env};
use super::resources;
use crate::api::{ReplicatedJob, Role, Trainer};

/// The pod counts of a job that asks for none.
pub fn apply_runtime_counts(draft: &mut Draft) {
    let policy = draft.policy();
    for step in draft.steps_mut() {
        let count = match (step.role(), policy) {
            (Some(Role::Trainer), Some(policy)) => policy.num_nodes.unwrap_or(1),
            _ => step.count(),
        };
        step.set_count(count.max(1));
        if step.role().is_some() {
            step.replicas = Some(1);
        }
    }
}

pub fn apply(draft: &mut Draft) {
    apply_nodes(draft);
    let overrides = draft.overrides;
    for step in draft.steps_mut().iter_mut().filter(|step| step.role() == Some(Role::Trainer)) {
        let Some(node) = step.container_mut(NODE) else { continue };
        node.image = overrides.image.clone().or(node.image.take());
        node.command = overrides.command.clone().or(node.command.take());
        node.args = overrides.args.clone().or(node.args.take());
    }
    apply_resources(draft);
    keep_last_words(draft);
    warn_of_unused_settings(draft);
}

/// Runs after the plugins, so that the job's variables can refer to theirs, and override those that aren't reserved.
pub fn apply_env(draft: &mut Draft) {
    let overrides = draft.overrides;
    for node in training_steps(draft).filter_map(|step| step.container_mut(NODE)) {
        set_env(node, &overrides.env);
    }
}

/// The steps that get the job's resources and variables.
fn training_steps<'a>(draft: &'a mut Draft) -> impl Iterator<Item = &'a mut ReplicatedJob> {
    let workers = draft.workers.filter(|workers| workers.like_trainer).map(|workers| workers.step);
    let trains = move |step: &ReplicatedJob| step.role() == Some(Role::Trainer) || Some(step.name.as_str()) == workers;
    draft.steps_mut().iter_mut().filter(move |step| trains(step))
}

fn apply_nodes(draft: &mut Draft) {
    if draft.workers.is_none()
        && let Some(nodes) = draft.asked_nodes()
        && let Some(trainer) = draft.trainer_mut()
    {
        trainer.set_count(nodes);
    }
}

fn apply_resources(draft: &mut Draft) {
    let Some(overrides) = &draft.overrides.resources_per_node else { return };
    if draft.policy().is_none() {
        let problem = "is ignored, because the runtime has no mlPolicy; add one, or set resources in the runtime";
        return draft.findings.warn("spec.trainer.resourcesPerNode", problem);
    }
    for node in training_steps(draft).filter_map(|step| step.container_mut(NODE)) {
        resources::merge(node, overrides);
    }
}

/// The end of a failed container's log is how the job's status can quote the error after the pod is gone.
fn keep_last_words(draft: &mut Draft) {
    let steps = draft.steps_mut().iter_mut().filter(|step| step.role().is_some());
    for container in steps.flat_map(Step::all_containers_mut) {
        container.termination_message_policy.get_or_insert_with(|| "FallbackToLogsOnError".into());
    }
}

/// The job's settings, without those that its workers take.
fn unused_without_trainer(draft: &Draft) -> Trainer {
    let all = draft.overrides.clone();
    match draft.workers.filter(|workers| draft.step(workers.step).is_some()) {
        None => all,
        Some(Workers { like_trainer: false, .. }) => Trainer { num_nodes: None, num_proc_per_node: None, ..all },
        Some(_) => Trainer { image: all.image, command: all.command, args: all.args, ..Trainer::default() },
    }
}

fn warn_of_unused_settings(draft: &mut Draft) {
    if draft.node().is_none() && unused_without_trainer(draft) != Trainer::default() {
        let problem = "has no container to go to; the runtime needs a replicated job labelled \
                       trainer.kubeflow.org/trainjob-ancestor-step: trainer, with a container named node";
        draft.findings.warn("spec.trainer", problem);
    }
    if let Some(second) = draft.steps().iter().filter(|step| step.role() == Some(Role::Trainer)).nth(1) {
        let field = step_field(&second.name);
        draft.findings.warn(field, "is a second trainer; only the first gets numNodes and the framework's variables");
    }
}
