//! The command line that both servers share.

use std::{ffi::OsString, path::PathBuf};

use anyhow::Context;
use trainyard_shared::config::Configuration;

use crate::LogFlags;

#[derive(Debug, Clone, clap::Args)]
pub struct Flags {
    /// The configuration file. Without it, every key has its default
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// The cluster to use. Without it: KUBECONFIG, then ~/.kube/config, then the pod's service account
    #[arg(long, value_name = "FILE", global = true)]
    pub kubeconfig: Option<PathBuf>,

    /// Gates to set, such as TrainJobStatus=false. They win over the file
    #[arg(long, value_name = "GATE=BOOL,...")]
    pub feature_gates: Vec<String>,

    /// Offer HTTP/2 on every TLS listener
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "false", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    pub enable_http2: bool,

    /// The folder with tls.crt and tls.key, which are read again when they change
    #[arg(long, value_name = "DIR", default_value = "/tmp/k8s-webhook-server/serving-certs")]
    pub cert_dir: PathBuf,

    #[command(flatten)]
    pub logs: LogFlags,
}

impl Flags {
    /// The configuration file, with `--feature-gates` applied.
    pub fn configuration(&self) -> anyhow::Result<Configuration> {
        let mut config = match &self.config {
            Some(path) => {
                let bytes = std::fs::read(path).with_context(|| format!("--config {}", path.display()))?;
                Configuration::parse(&bytes).with_context(|| path.display().to_string())?
            }
            None => Configuration::default(),
        };
        for list in &self.feature_gates {
            config.feature_gates.apply(list).context("--feature-gates")?;
        }
        Ok(config)
    }
}

/// Parses as Go's flag package does, which existing manifests may rely on: `-config` is `--config`, and the last of
/// a repeated flag wins.
pub(crate) fn parse<A: clap::Parser>(arguments: impl Iterator<Item = OsString>) -> Result<A, clap::Error> {
    let command = A::command().args_override_self(true);
    let is_long = |name: &str| command.get_arguments().any(|flag| flag.get_long() == name.split('=').next());
    let arguments: Vec<OsString> = arguments
        .map(|argument| match argument.to_str().and_then(|text| text.strip_prefix('-')) {
            Some(name) if is_long(name) => format!("--{name}").into(),
            _ => argument,
        })
        .collect();
    A::from_arg_matches(&command.try_get_matches_from(arguments)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(clap::Parser)]
    struct Args {
        #[command(flatten)]
        flags: Flags,
    }

    fn flags(line: &str) -> Flags {
        parse::<Args>(line.split(' ').map(OsString::from)).unwrap().flags
    }

    #[test]
    fn go_spellings_are_understood() {
        assert!(!flags("server").enable_http2);
        assert!(flags("server -enable-http2").enable_http2);
        assert!(!flags("server --enable-http2 --enable-http2=false").enable_http2);
        assert_eq!(flags("server -config=a -config b").config, Some("b".into()));
    }

    #[test]
    fn the_manual_lists_every_flag() {
        let manual = include_str!("../../docs/configuration.md");
        for flag in <Args as clap::CommandFactory>::command().get_arguments().filter_map(clap::Arg::get_long) {
            assert!(manual.contains(&format!("| `--{flag}")), "add --{flag} to docs/configuration.md");
        }
    }

    #[test]
    fn repeated_gate_flags_add_up() {
        let flags = flags("server --feature-gates=TrainJobStatus=false --feature-gates RuntimeFinalizers=false");
        let gates = flags.configuration().unwrap().feature_gates;
        assert!(!gates.train_job_status && !gates.runtime_finalizers);
    }
}
