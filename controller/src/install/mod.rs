//! `trainyard-controller install`, the chart's hook: puts the CRDs and the runtimes in place. It never deletes.

mod folder;
mod kept;
mod runtime;

use std::{io::Write, path::PathBuf, time::Duration};

use anyhow::{Context, bail, ensure};
use kube::{
    Client,
    api::{GetParams, Patch, PatchParams},
    core::Request,
};
use serde_json::Value;
use tokio::time::{Instant, sleep};
use trainyard_platform::ApiServer;
use trainyard_shared::{
    crd::{self, Crd},
    names::OWN_GROUP,
};

const MANAGER: &str = "trainyard-installer";
const RUNTIME_KIND: &str = "ClusterTrainingRuntime";
/// How long each object is tried for, while the API server is busy or doesn't serve its kind yet.
const PATIENCE: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A folder of ClusterTrainingRuntimes to create, or to update unless they were edited
    #[arg(long, value_name = "DIR")]
    pub runtimes: Option<PathBuf>,

    /// Replace this runtime's spec although it was edited or something else installed it. It may be repeated
    #[arg(long, value_name = "NAME")]
    pub adopt: Vec<String>,

    /// Leave the CRDs as they are. They must exist
    #[arg(long)]
    pub skip_crds: bool,

    /// The cluster to use. Without it: KUBECONFIG, then ~/.kube/config, then the pod's service account
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let runtimes = arguments.runtimes.as_deref().map(folder::read).transpose()?.unwrap_or_default();
    for name in &arguments.adopt {
        let is_shipped = runtimes.iter().any(|runtime| name_of(runtime) == name);
        ensure!(is_shipped, "--adopt {name:?}: not among the runtimes to install; add it to them, or leave it out");
    }
    let client = ApiServer::connect(arguments.kubeconfig.as_deref()).await?.client(None)?;
    for crd in crd::shipped() {
        let name = name_of(&crd.manifest);
        match patiently(|| install_crd(&client, &crd, !arguments.skip_crds)).await {
            // Jobs run without our own kinds, and the role of an older chart doesn't allow them.
            Err(error) if crd.manifest["spec"]["group"] == OWN_GROUP => {
                report("CRD", name, &format!("skipped, so jobs may get no {}: {error:#}", crd.kind))
            }
            outcome => report("CRD", name, outcome.with_context(|| format!("CRD {name}"))?),
        }
    }
    for runtime in &runtimes {
        let name = name_of(runtime);
        let adopt = arguments.adopt.iter().any(|adopted| adopted == name);
        let installing = patiently(|| runtime::install(&client, runtime, adopt));
        report(RUNTIME_KIND, name, installing.await.with_context(|| format!("{RUNTIME_KIND} {name}"))?);
    }
    Ok(())
}

async fn install_crd(client: &Client, crd: &Crd, apply: bool) -> anyhow::Result<&'static str> {
    let (requests, name) =
        (Request::new("/apis/apiextensions.k8s.io/v1/customresourcedefinitions"), name_of(&crd.manifest));
    if apply {
        // `spec.versions` is one value to server-side apply, so this replaces Kubeflow Trainer's schema whole.
        let request = requests.patch(name, &PatchParams::apply(MANAGER).force(), &Patch::Apply(&crd.manifest))?;
        client.request_text(request).await?;
    }
    let deadline = Instant::now() + PATIENCE;
    loop {
        let stored = get(client, &requests, name).await?;
        let stored = stored.context("it isn't installed; apply manifests/crds, or leave out --skip-crds")?;
        ensure!(stored["metadata"]["deletionTimestamp"].is_null(), "it is being deleted; try again when it is gone");
        let mut conditions = stored["status"]["conditions"].as_array().into_iter().flatten();
        if conditions.any(|condition| condition["type"] == "Established" && condition["status"] == "True") {
            return Ok(if apply { "applied" } else { "found" });
        }
        ensure!(Instant::now() < deadline, "it isn't established; see `kubectl describe crd {name}`");
        sleep(PAUSE).await;
    }
}

async fn get(client: &Client, requests: &Request, name: &str) -> anyhow::Result<Option<Value>> {
    match client.request(requests.get(name, &GetParams::default())?).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

async fn patiently<T, F: Future<Output = anyhow::Result<T>>>(attempt: impl Fn() -> F) -> anyhow::Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let error = match attempt().await {
            Ok(outcome) => return Ok(outcome),
            Err(error) => error,
        };
        match error.downcast_ref() {
            Some(kube::Error::Api(status))
                if matches!(status.code, 404 | 409 | 429 | 500..) && Instant::now() < deadline =>
            {
                sleep(PAUSE).await;
            }
            Some(kube::Error::Api(status)) => bail!("{}", status.message),
            _ => return Err(error),
        }
    }
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

fn report(kind: &str, name: &str, outcome: &str) {
    let _ = writeln!(std::io::stdout(), "{kind} {name}: {outcome}");
}
