//! The options that put the controller's name on a write.

use kube::api::{PatchParams, PostParams};
use trainyard_shared::names::CONTROLLER_MANAGER;

/// For a create or a replace.
pub fn post_options() -> PostParams {
    PostParams { field_manager: Some(CONTROLLER_MANAGER.into()), ..PostParams::default() }
}

pub fn patch_options() -> PatchParams {
    PatchParams { field_manager: Some(CONTROLLER_MANAGER.into()), ..PatchParams::default() }
}
