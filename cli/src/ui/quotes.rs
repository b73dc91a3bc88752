//! A job's errors and logs may quote its secret variables.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::Value;

use crate::curves::secrets::{self, HIDDEN};

/// A shorter value would be found in texts that have nothing to do with it.
const SHORTEST_VALUE: usize = 8;

/// The part of a query that asks to see secrets.
#[derive(Deserialize)]
pub struct Reveal {
    #[serde(default)]
    pub secrets: bool,
}

/// Names and values, the longest value first, since one may hold another.
#[derive(Default)]
pub struct Variables(Vec<(String, String)>);

impl Variables {
    pub fn of(job: &Value) -> Self {
        let mut variables = Self::default();
        variables.collect(&job["spec"]);
        variables.0.sort_by_key(|(_, value)| Reverse(value.len()));
        variables
    }

    pub fn unless(reveal: &Reveal, job: &Value) -> Self {
        if reveal.secrets { Self::default() } else { Self::of(job) }
    }

    /// The trainer has variables, and so have the initializers and any container of a patch.
    fn collect(&mut self, spec: &Value) {
        match (spec, spec["name"].as_str(), spec["value"].as_str()) {
            (_, Some(name), Some(value)) if value.len() >= SHORTEST_VALUE => self.0.push((name.into(), value.into())),
            (Value::Array(items), ..) => items.iter().for_each(|item| self.collect(item)),
            (Value::Object(fields), ..) => fields.values().for_each(|field| self.collect(field)),
            _ => {}
        }
    }

    pub fn hide_in(&self, text: &str) -> String {
        let quoted = self.0.iter().filter(|(name, value)| text.contains(value) && secrets::is_secret(name, value));
        quoted.fold(text.into(), |text, (_, secret)| text.replace(secret, HIDDEN))
    }

    pub fn hide_within(&self, answer: &mut Value) {
        match answer {
            Value::String(text) => *text = self.hide_in(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_within(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide_within(field)),
            _ => {}
        }
    }
}
