//! PyTorch: torchrun reads each of its flags from a `PET_` variable.

use k8s_openapi::api::core::v1::EnvVar;

use super::{Plugin, RENDEZVOUS_PORT, reserve};
use crate::api::InjectionTarget;
use crate::render::draft::Draft;
use crate::render::pod::{Step, rank_variable, set_env, set_port, variable};
use crate::render::resources::{cpus, gpus};

/// torchtune's wrapper around torchrun.
pub const TUNE_COMMAND: [&str; 2] = ["tune", "run"];

pub struct Torch;

impl Plugin for Torch {
    fn apply(&self, draft: &mut Draft) {
        let Some(policy) = draft.policy().and_then(|policy| policy.torch.as_ref()) else { return };
        let variables = [
            variable("PET_NNODES", draft.nodes()),
            variable("PET_NPROC_PER_NODE", processes(draft).map_or("auto".into(), |count| count.to_string())),
            rank_variable("PET_NODE_RANK"),
            variable("PET_MASTER_ADDR", draft.rank_zero()),
            variable("PET_MASTER_PORT", RENDEZVOUS_PORT),
        ];
        reserve(draft, "torch", variables.iter().map(|variable| variable.name.as_str()));
        // torchtune gets the address as a flag instead.
        let variables = if runs_tune(draft) { &variables[..3] } else { &variables[..] };

        if let Some(node) = draft.node_mut() {
            set_env(node, variables);
            set_port(node, RENDEZVOUS_PORT);
        }
        for target in policy.env_injection.iter().flat_map(|injection| &injection.targets) {
            inject(draft, target, variables);
        }
    }
}

pub fn runs_tune(draft: &Draft) -> bool {
    draft.policy().is_some_and(|policy| policy.torch.is_some())
        && draft.overrides.command.as_ref().is_some_and(|command| *command == TUNE_COMMAND)
}

/// The processes on each node. `None` leaves it to torchrun, which starts one for each GPU that it finds. Without
/// GPUs it would count the machine's CPUs and not the pod's.
pub fn processes(draft: &Draft) -> Option<i64> {
    match (draft.overrides.num_proc_per_node, draft.node()) {
        (Some(count), _) => Some(count.into()),
        (None, Some(node)) if gpus(node) > 0 => None,
        (None, node) => Some(node.map_or(0, cpus).max(1)),
    }
}

fn inject(draft: &mut Draft, target: &InjectionTarget, variables: &[EnvVar]) {
    for name in &target.container_names {
        let step = draft.step_mut(&target.job_name);
        match step.and_then(|step| step.all_containers_mut().find(|container| container.name == *name)) {
            Some(container) => set_env(container, variables),
            None => draft.findings.error(
                "the runtime's mlPolicy.torch.envInjection.targets",
                format_args!("there is no container {name} in a replicated job {}; correct the name", target.job_name),
            ),
        }
    }
}
