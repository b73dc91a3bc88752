//! Gang scheduling by the coscheduling plugin of scheduler-plugins.

use serde_json::json;

use super::{Plugin, gang::Gang};
use crate::api::DEFAULT_SCHEDULE_TIMEOUT;
use crate::render::companion::COSCHEDULING_GROUP_LABEL;
use crate::render::{Companion, CompanionKind, draft::Draft, pod::Step};

pub struct Coscheduling;

impl Plugin for Coscheduling {
    fn apply(&self, draft: &mut Draft) {
        let policies = draft.runtime.spec.pod_group_policy.as_ref();
        let Some(policy) = policies.and_then(|policies| policies.coscheduling.as_ref()) else { return };
        let (gang, name) = (Gang::of(draft), draft.name.clone());
        for step in gang.members(draft) {
            step.pod_metadata_mut()
                .labels
                .get_or_insert_default()
                .insert(COSCHEDULING_GROUP_LABEL.into(), name.clone());
        }
        let mut spec = gang.spec(draft);
        spec["scheduleTimeoutSeconds"] = json!(policy.schedule_timeout_seconds.unwrap_or(DEFAULT_SCHEDULE_TIMEOUT));
        draft.companions.push(Companion::new(CompanionKind::CoschedulingGroup, name, json!({"spec": spec})));
    }
}
