//! `spec.runtimePatches`, applied in order to the runtime's template.

use std::collections::{BTreeMap, HashMap, HashSet};

use k8s_openapi::api::core::v1::Container;
use serde_json::{Value, json};

use super::merge::merge;
use super::pod::Step;
use crate::api::{ContainerPatch, JobSet, ReplicatedJob, ReplicatedJobPatch, Role, RuntimePatch, TrainJob};
use crate::findings::Findings;
use crate::limits::LONGEST_NAME;
use crate::text::clip;

const MOST_LISTED: usize = 16;
const TWICE: &str = "is in the list twice; keep one";

pub fn apply(job: &TrainJob, jobset: &mut JobSet, findings: &mut Findings) {
    let patches = &job.spec.runtime_patches;
    patches.iter().for_each(|patch| apply_metadata(patch, jobset));

    // A template becomes JSON once, however many patches change it.
    let steps = &mut jobset.spec.replicated_jobs;
    let mut templates = BTreeMap::new();
    let places: HashMap<_, _> = steps.iter().enumerate().rev().map(|(place, step)| (&step.name, place)).collect();
    for patch in patches {
        let mut seen = HashSet::new();
        for change in patch.replicated_jobs() {
            let [manager, name] = [&patch.manager, &change.name].map(|name| clip(name, LONGEST_NAME));
            let field = format!("spec.runtimePatches[{manager}].replicatedJobs[{name}]");
            match places.get(&change.name) {
                Some(&place) if seen.insert(place) => {
                    let template = templates.entry(place).or_insert_with(|| json!(steps[place].template));
                    apply_to_step(&steps[place], template, change.clone(), &field, findings);
                }
                Some(_) => findings.error(field, TWICE),
                None => {
                    let known = listed(steps.iter().map(|step| step.name.as_str()));
                    findings.error(field, format_args!("the runtime has no such replicated job; it has {known}"));
                }
            }
        }
    }
    for (place, template) in templates {
        let step = &mut steps[place];
        match serde_json::from_str(&template.to_string()) {
            Ok(template) => step.template = template,
            Err(_) => {
                let problem = format_args!("the patched template of {} is not a Job; correct the patch", step.name);
                findings.error("spec.runtimePatches", problem);
            }
        }
    }
}

fn apply_metadata(patch: &RuntimePatch, jobset: &mut JobSet) {
    let Some(metadata) = patch.template().and_then(|template| template.metadata.as_ref()) else { return };
    let own = &mut jobset.metadata;
    for (map, more) in [(&mut own.labels, &metadata.labels), (&mut own.annotations, &metadata.annotations)] {
        if let Some(more) = more {
            map.get_or_insert_default().extend(more.clone());
        }
    }
}

/// `step` is as the runtime has it, and `template` is its template with the patches so far.
fn apply_to_step(
    step: &ReplicatedJob,
    template: &mut Value,
    change: ReplicatedJobPatch,
    field: &str,
    findings: &mut Findings,
) {
    let Some(mut patch) = change.template else { return };
    if let Some(pod) = patch.spec.as_mut().and_then(|job| job.template.as_mut()?.spec.as_mut()) {
        keep_known(&mut pod.containers, step.containers(), &format!("{field}.containers"), findings);
        keep_known(&mut pod.init_containers, step.init_containers(), &format!("{field}.initContainers"), findings);
        for container in pod.containers.iter().filter(|container| !container.env.is_empty()) {
            if let Some(instead) = own_env_field(&container.name) {
                let field = format_args!("{field}.containers[{}].env", container.name);
                findings.error(field, format_args!("a patch can't set this container's variables; use {instead}"));
            }
        }
    }

    let before = init_order(template);
    merge(template, &json!(patch));
    if init_order(template) != before {
        let before = listed(before.iter().map(String::as_str));
        let problem = format_args!("changes the order in which they run; to keep it, list them as {before}");
        findings.warn(format_args!("{field}.initContainers"), problem);
    }
}

fn init_order(template: &Value) -> Vec<String> {
    let containers = template["spec"]["template"]["spec"]["initContainers"].as_array().into_iter().flatten();
    containers.filter_map(|container| container["name"].as_str()).map(String::from).collect()
}

/// A patch has no image to give, so a container that it added could never run.
fn keep_known(patches: &mut Vec<ContainerPatch>, known: &[Container], field: &str, findings: &mut Findings) {
    let names = || known.iter().map(|container| container.name.as_str());
    let mut is_patched: HashMap<_, _> = names().map(|name| (name, false)).collect();
    patches.retain(|patch| {
        let field = format_args!("{field}[{}]", patch.name);
        match is_patched.get_mut(patch.name.as_str()).map(|seen| std::mem::replace(seen, true)) {
            Some(false) => return true,
            Some(true) => findings.error(field, TWICE),
            None => {
                let known = listed(names());
                findings.error(field, format_args!("the runtime has no such container here; it has {known}"));
            }
        }
        false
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

fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut shown: Vec<_> = names.by_ref().take(MOST_LISTED).collect();
    shown.extend(names.next().map(|_| "and more"));
    if shown.is_empty() { "none".into() } else { shown.join(", ") }
}
