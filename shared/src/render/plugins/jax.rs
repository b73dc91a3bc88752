//! JAX: the arguments of `jax.distributed.initialize`, for one process in each pod.

use super::{Plugin, RENDEZVOUS_PORT};
use crate::render::draft::Draft;
use crate::render::pod::{rank_variable, set_env, set_port, variable};

pub struct Jax;

impl Plugin for Jax {
    fn apply(&self, draft: &mut Draft) {
        if draft.policy().is_none_or(|policy| policy.jax.is_none()) {
            return;
        }
        let variables = [
            variable("JAX_NUM_PROCESSES", draft.nodes()),
            rank_variable("JAX_PROCESS_ID"),
            variable("JAX_COORDINATOR_ADDRESS", format!("{}:{RENDEZVOUS_PORT}", draft.rank_zero())),
        ];
        if let Some(node) = draft.node_mut() {
            set_env(node, &variables);
            set_port(node, RENDEZVOUS_PORT);
        }
    }
}
