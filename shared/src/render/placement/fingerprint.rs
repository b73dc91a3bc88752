//! What a JobSet remembers of the patches that it was built with.
//!
//! Fingerprints are stored in clusters and compared by later releases, so how they are computed must never change.

use aws_lc_rs::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::MOVABLE;
use crate::api::TrainJob;
use crate::render::canonical::canonical;

/// A job's patches, divided by whether a suspended JobSet can take them.
pub struct Halves {
    movable: Vec<Value>,
    /// The replicated job, and a patch to its Job template.
    pub fixed: Vec<(String, Value)>,
}

impl Halves {
    pub fn of(job: &TrainJob) -> Self {
        let mut halves = Self { movable: Vec::new(), fixed: Vec::new() };
        for patch in &job.spec.runtime_patches {
            let metadata = canonical("", &json!(patch.template().map(|template| &template.metadata)));
            halves.movable.extend(Some(metadata).filter(|metadata| !metadata.is_null()));
            for step in patch.replicated_jobs() {
                let mut template = canonical("", &json!(step.template));
                for (section, field) in MOVABLE {
                    if let Some(value) = template.pointer_mut(&format!("/spec/template/{section}/{field}")) {
                        halves.movable.push(json!([step.name, field, value.take()]));
                    }
                }
                let rest = canonical("", &template);
                halves.fixed.extend((!rest.is_null()).then(|| (step.name.clone(), rest)));
            }
        }
        halves
    }

    pub fn fixed_hash(&self) -> String {
        hash(&json!(self.fixed))
    }
}

/// `<movable>.<fixed>`, or `None` for a job without patches.
pub fn fingerprint(job: &TrainJob) -> Option<String> {
    if job.spec.runtime_patches.is_empty() {
        return None;
    }
    let halves = Halves::of(job);
    Some(format!("{}.{}", hash(&json!(halves.movable)), halves.fixed_hash()))
}

fn hash(value: &Value) -> String {
    digest(&SHA256, value.to_string().as_bytes()).as_ref().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}
