//! Arguments and variables, written so that the container gets them as they were typed.
//!
//! Nothing empty is written. Kueue's updates leave such fields out, and would be refused: `spec.trainer` is immutable.

use anyhow::ensure;
use serde_json::{Value, json};

/// Linux starts no program with a longer argument, or a longer `NAME=VALUE`.
const LONGEST: usize = (128 << 10) - 1;
/// The CRD's limit, for arguments and for variables.
const MOST: usize = 128;

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

/// The value of `--env`.
pub fn variable(text: &str) -> Result<Variable, &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_graphic()) {
        return Err("write NAME=VALUE, with a name in ASCII and without spaces");
    }
    Ok(Variable { name: name.into(), value: value.into() })
}

/// The kubelet replaces `$(NAME)` and `$$` in a command, its arguments and its variables. Any other `$` stays,
/// but all except the newest kubelets spoil the character after it, unless that is ASCII.
pub fn literal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        if c == '$' && characters.peek().is_some_and(|next| matches!(next, '$' | '(') || !next.is_ascii()) {
            escaped.push('$');
        }
        escaped.push(c);
    }
    escaped
}

pub fn set_arguments(trainer: &mut Value, typed: &[String]) -> anyhow::Result<()> {
    let count = typed.len();
    ensure!(count <= MOST, "{count} arguments, but the limit is {MOST}; join flags to their values with '='");
    for (index, argument) in typed.iter().enumerate() {
        ensure!(argument.len() <= LONGEST, "argument {} reaches the limit of 128 KiB; shorten it", index + 1);
    }
    set_list(trainer, "args", typed.iter().map(|argument| literal(argument).into()).collect());
    Ok(())
}

/// A variable keeps its place, because later ones may refer to it.
pub fn set_variables(trainer: &mut Value, variables: &[Variable], unset: &[String]) -> anyhow::Result<()> {
    let mut env = trainer["env"].as_array().cloned().unwrap_or_default();
    for name in unset {
        let is_set = env.iter().any(|variable| variable["name"] == *name);
        ensure!(is_set, "--unset-env {name}: the job sets no such variable; one of the runtime can only be overridden");
    }
    env.retain(|variable| unset.iter().all(|name| variable["name"] != *name));
    for Variable { name, value } in variables {
        ensure!(name.len() + 1 + value.len() <= LONGEST, "--env {name:.60} reaches the limit of 128 KiB; shorten it");
        let entry =
            if value.is_empty() { json!({ "name": name }) } else { json!({"name": name, "value": literal(value)}) };
        match env.iter_mut().find(|old| old["name"] == *name) {
            Some(old) => *old = entry,
            None => env.push(entry),
        }
        ensure!(env.len() <= MOST, "--env: a job can have at most {MOST} variables; set fewer");
    }
    set_list(trainer, "env", env);
    Ok(())
}

fn set_list(trainer: &mut Value, field: &str, list: Vec<Value>) {
    if !list.is_empty() {
        trainer[field] = list.into();
    } else if let Some(fields) = trainer.as_object_mut() {
        fields.remove(field);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_kubelet_would_replace_is_escaped() {
        assert_eq!(literal("$HOME ${A} 5$"), "$HOME ${A} 5$");
        assert_eq!(literal("$(A) $$ $$(A) $$$"), "$$(A) $$$ $$$$(A) $$$$$");
        assert_eq!(literal("$α$ $$€"), "$$α$ $$$$€");
    }

    #[test]
    fn a_value_may_be_empty_or_hold_equals_signs() {
        assert_eq!([variable("A=").unwrap().value, variable("A=b=c").unwrap().value], ["", "b=c"]);
        assert!(["A", "=b", "A B=c", "É=c"].iter().all(|bad| variable(bad).is_err()));
    }

    #[test]
    fn what_no_container_could_start_with_is_refused() {
        let arguments = |typed: &[String]| set_arguments(&mut json!({}), typed);
        assert!(arguments(&["x".repeat(LONGEST)]).is_ok() && arguments(&vec![String::new(); MOST]).is_ok());
        assert!(arguments(&["x".repeat(LONGEST + 1)]).is_err() && arguments(&vec![String::new(); MOST + 1]).is_err());
        let long = Variable { name: "A".into(), value: "x".repeat(LONGEST - 1) };
        assert!(set_variables(&mut json!({}), &[long], &[]).is_err());
    }
}
