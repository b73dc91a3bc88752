//! XGBoost: where its tracker listens, and how many workers it waits for.

use super::{Plugin, RENDEZVOUS_PORT, reserve};
use crate::render::draft::Draft;
use crate::render::pod::{rank_variable, set_env, set_port, variable};
use crate::render::resources::gpus;

pub struct XgBoost;

impl Plugin for XgBoost {
    fn apply(&self, draft: &mut Draft) {
        if draft.policy().is_none_or(|policy| policy.xgboost.is_none()) {
            return;
        }
        // A worker uses one GPU, or all of a pod's CPUs.
        let workers = draft.node().map_or(0, gpus).max(1).saturating_mul(draft.nodes().into());
        let variables = [
            variable("DMLC_TRACKER_URI", draft.rank_zero()),
            variable("DMLC_TRACKER_PORT", RENDEZVOUS_PORT),
            rank_variable("DMLC_TASK_ID"),
            variable("DMLC_NUM_WORKER", workers),
        ];
        reserve(draft, "xgboost", variables.iter().map(|variable| variable.name.as_str()));
        if let Some(node) = draft.node_mut() {
            set_env(node, &variables);
            set_port(node, RENDEZVOUS_PORT);
        }
    }
}
