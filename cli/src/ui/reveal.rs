//! The part of a query that asks to see secrets.

use serde::Deserialize;
use serde_json::Value;

use crate::curves::Variables;

#[derive(Deserialize)]
pub struct Reveal {
    #[serde(default)]
    pub secrets: bool,
}

impl Reveal {
    pub fn what_to_hide(&self, job: &Value) -> Variables {
        if self.secrets { Variables::default() } else { Variables::of(job) }
    }
}
