//! A flag for each `trainyard/` annotation.

use std::collections::BTreeMap;

use anyhow::bail;
use trainyard_shared::{findings::Findings, health::Options, names::annotation};

#[derive(clap::Args)]
#[command(next_help_heading = "Health and recovery")]
pub struct OptionFlags {
    /// After a failure
    #[arg(long, value_name = "ACTION", value_parser = ["default", "restart", "fail"])]
    on_failure: Option<String>,
    /// The longest silence between reports, or off
    #[arg(long, value_name = "TIME")]
    stall_timeout: Option<String>,
    /// The longest wait for the first report, or off
    #[arg(long, value_name = "TIME")]
    start_timeout: Option<String>,
    /// The longest wait from 100% to the end, or off
    #[arg(long, value_name = "TIME")]
    finish_timeout: Option<String>,
    /// After one of those timeouts
    #[arg(long, value_name = "ACTION", value_parser = ["report", "restart", "fail"])]
    on_stall: Option<String>,
    /// When the loss is NaN
    #[arg(long, value_name = "ACTION", value_parser = ["ignore", "report", "restart", "fail"])]
    on_nan: Option<String>,
    /// Restarts for the job's own faults
    #[arg(long, value_name = "COUNT")]
    max_restarts: Option<String>,
    /// Restarts for evictions and lost nodes
    #[arg(long, value_name = "COUNT")]
    max_disruptions: Option<String>,
    /// Delete the job this long after its end
    #[arg(long, value_name = "TIME")]
    ttl_after_finished: Option<String>,
    /// Name the rank and the line of a failure or a hang
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    probe: Option<String>,
}

impl OptionFlags {
    pub fn annotations(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let flags = [
            (annotation::ON_FAILURE, &self.on_failure),
            (annotation::STALL_TIMEOUT, &self.stall_timeout),
            (annotation::START_TIMEOUT, &self.start_timeout),
            (annotation::FINISH_TIMEOUT, &self.finish_timeout),
            (annotation::ON_STALL, &self.on_stall),
            (annotation::ON_NAN, &self.on_nan),
            (annotation::MAX_RESTARTS, &self.max_restarts),
            (annotation::MAX_DISRUPTIONS, &self.max_disruptions),
            (annotation::TTL_AFTER_FINISHED, &self.ttl_after_finished),
            (annotation::PROBE, &self.probe),
        ];
        let annotations = flags.into_iter().filter_map(|(key, value)| Some((key.into(), value.clone()?))).collect();
        let mut findings = Findings::default();
        Options::read(Some(&annotations), &mut findings);
        match findings.refusal() {
            Some(refusal) => bail!(refusal.replace("metadata.annotations[trainyard/", "--").replace("]: ", ": ")),
            None => Ok(annotations),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[test]
    fn every_option_has_a_flag_of_its_name() {
        for key in Options::KEYS {
            let flag = key.replace("trainyard/", "--");
            let sets_it = |value: &str| {
                let command = OptionFlags::augment_args(Command::new("submit"));
                let matches = command.try_get_matches_from(["submit", &format!("{flag}={value}")]).ok()?;
                let annotations = OptionFlags::from_arg_matches(&matches).ok()?.annotations().ok()?;
                Some(annotations == BTreeMap::from([(key.into(), value.into())]))
            };
            assert_eq!(["fail", "5m", "5", "false"].into_iter().find_map(sets_it), Some(true), "{flag}");
        }
    }
}
