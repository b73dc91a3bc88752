//! Reaching the cluster as kubectl does.

mod kubeconfig;
pub mod oidc;
pub mod tls;

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use kube::{Client, Config, config::KubeConfigOptions};
use trainyard_shared::duration;

use crate::cluster::{Cluster, name};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Connection {
    /// The namespace, instead of the context's
    #[arg(short, long, global = true, value_parser = name)]
    namespace: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig, instead of $KUBECONFIG
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    impersonate: Option<String>,
    /// The wait for each answer
    #[arg(long, global = true, value_name = "TIME", default_value = "30s", value_parser = duration::parse)]
    request_timeout: Duration,
}

/// Where an object that names no namespace goes.
pub struct Namespaces {
    pub default: String,
    /// With `--namespace`, an object may name no other.
    pub is_explicit: bool,
}

impl Connection {
    /// Reads the kubeconfig. It makes no request of its own.
    pub async fn open(&self) -> anyhow::Result<Cluster> {
        tls::accept_version_1_certificates();
        let pinned = self.with_present_context()?;
        let mut config = pinned.config().await?;
        kubeconfig::keep_credentials_for_tls(&mut config);
        kubeconfig::trim_token_file(&mut config.auth_info);
        oidc::use_as_plugin(&pinned, &mut config.auth_info).await?;
        // Kube's own retries take minutes, in silence.
        config.default_retry = false;
        config.read_timeout = None;
        config.auth_info.impersonate = self.impersonate.clone().or(config.auth_info.impersonate);
        let namespace = self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        let server = config.cluster_url.authority().map(ToString::to_string).unwrap_or_default();
        let client = Client::try_from(config).context("the kubeconfig can't be used")?;
        Ok(Cluster::new(client, namespace, server, self.request_timeout))
    }

    /// It reads the kubeconfig if there is one, and runs none of its credential plugins.
    pub fn namespaces(&self) -> Namespaces {
        let of_context = || {
            let file = kubeconfig::read(self.kubeconfig.as_deref()).ok()??;
            let name = self.context.clone().or(file.current_context)?;
            file.contexts.into_iter().find(|context| context.name == name)?.context?.namespace
        };
        let default = self.namespace.clone().or_else(of_context).unwrap_or_else(|| "default".into());
        Namespaces { default, is_explicit: self.namespace.is_some() }
    }

    /// A `kubectl config use-context` during a long command must not bring it another cluster's credentials.
    fn with_present_context(&self) -> anyhow::Result<Self> {
        let current = kubeconfig::read(self.kubeconfig.as_deref())?.and_then(|file| file.current_context);
        Ok(Self { context: self.context.clone().or(current), ..self.clone() })
    }

    async fn config(&self) -> anyhow::Result<Config> {
        let file = kubeconfig::read(self.kubeconfig.as_deref())?;
        let names_a_context = self.context.is_some() || file.as_ref().is_some_and(|it| it.current_context.is_some());
        if !names_a_context && let Ok(own) = Config::incluster() {
            return Ok(own);
        }
        let file = file.context("no cluster to use; set KUBECONFIG to a file that exists, or pass --kubeconfig")?;
        anyhow::ensure!(names_a_context, "the kubeconfig has no current-context; set one, or pass --context");
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        Ok(Config::from_custom_kubeconfig(file, &options).await?)
    }

    /// What makes kubectl act as the same user, in the namespace of `cluster`. A timeout would cut a session short.
    pub fn kubectl_flags(&self, cluster: &Cluster) -> anyhow::Result<Vec<String>> {
        let mut flags = self.with_present_context()?.flags();
        flags.push(format!("--namespace={}", cluster.namespace));
        flags.extend(self.impersonate.as_ref().map(|user| format!("--as={user}")));
        Ok(flags)
    }

    /// What makes kubectl, or another run of ours, use the same context.
    fn flags(&self) -> Vec<String> {
        let kubeconfig = self.kubeconfig.as_ref().map(|path| format!("--kubeconfig={}", path.display()));
        kubeconfig.into_iter().chain(self.context.as_ref().map(|name| format!("--context={name}"))).collect()
    }
}
