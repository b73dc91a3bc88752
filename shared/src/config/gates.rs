use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "PascalCase")]
pub struct FeatureGates {
    /// New jobs get the gateway's address, a token and the CA, so that they can report progress.
    pub train_job_status: bool,
    /// A runtime can't be deleted while a TrainJob refers to it. Turning this off removes the finalizers.
    pub runtime_finalizers: bool,
}

impl Default for FeatureGates {
    fn default() -> Self {
        Self { train_job_status: true, runtime_finalizers: true }
    }
}

impl FeatureGates {
    /// Applies the value of `--feature-gates`, such as `TrainJobStatus=false,RuntimeFinalizers=true`.
    pub fn apply(&mut self, list: &str) -> Result<(), Error> {
        for pair in list.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            let name = name.trim();
            let gate = match name {
                "TrainJobStatus" => &mut self.train_job_status,
                "RuntimeFinalizers" => &mut self.runtime_finalizers,
                _ => return Err(Error::key(name, "unknown gate, expected TrainJobStatus or RuntimeFinalizers")),
            };
            *gate = match value.trim().to_ascii_lowercase().as_str() {
                "true" | "t" | "1" => true,
                "false" | "f" | "0" => false,
                _ => return Err(Error::key(name, format!("write {name}=true or {name}=false"))),
            };
        }
        Ok(())
    }
}
