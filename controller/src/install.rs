//! `trainyard-controller install`, the chart's hook: puts the CRDs and the runtimes in place. It never deletes.

use std::{
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use kube::{
    Client,
    api::{GetParams, Patch, PatchParams, PostParams},
    core::Request,
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use trainyard_platform::ApiServer;
use trainyard_shared::{
    crd::{self, Crd},
    dns,
    names::{API_VERSION, annotation::INSTALLED},
    yaml,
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

    /// Leave the CRDs as they are. They must exist
    #[arg(long)]
    pub skip_crds: bool,

    /// The cluster to use. Without it: KUBECONFIG, then ~/.kube/config, then the pod's service account
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let runtimes = arguments.runtimes.as_deref().map(read_runtimes).transpose()?.unwrap_or_default();
    let client = ApiServer::connect(arguments.kubeconfig.as_deref()).await?.client(None)?;
    for crd in crd::all() {
        let name = name_of(&crd.manifest);
        let installing = patiently(|| install_crd(&client, &crd, !arguments.skip_crds));
        report("CRD", name, installing.await.with_context(|| format!("CRD {name}"))?);
    }
    for runtime in &runtimes {
        let name = name_of(runtime);
        let installing = patiently(|| install_runtime(&client, runtime));
        report(RUNTIME_KIND, name, installing.await.with_context(|| format!("{RUNTIME_KIND} {name}"))?);
    }
    Ok(())
}

fn read_runtimes(folder: &Path) -> anyhow::Result<Vec<Value>> {
    let listing = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = listing.with_context(|| format!("--runtimes {}", folder.display()))?;
    files.retain(|file| file.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json"));
    files.sort();
    let mut runtimes: Vec<Value> = Vec::new();
    for file in files {
        let shown = file.display();
        let bytes = std::fs::read(&file).with_context(|| shown.to_string())?;
        let documents = yaml::documents(&bytes).with_context(|| shown.to_string())?;
        for runtime in documents.into_iter().filter(|document| document["kind"] != "Kustomization") {
            let is_runtime = runtime["apiVersion"] == API_VERSION && runtime["kind"] == RUNTIME_KIND;
            ensure!(is_runtime, "{shown}: not a {RUNTIME_KIND} of {API_VERSION}; move it out of the folder");
            let name = name_of(&runtime);
            let valid = dns::is_safe_in_url(name);
            ensure!(valid, "{shown}: metadata.name: {name:?} is not a valid name; use a-z, 0-9, '-' and '.'");
            ensure!(runtimes.iter().all(|other| name_of(other) != name), "{shown}: {name} is there twice; keep one");
            for field in ["labels", "annotations"] {
                let map = &runtime["metadata"][field];
                ensure!(map.is_null() || map.is_object(), "{shown}: metadata.{field}: expected a map");
            }
            runtimes.push(runtime);
        }
    }
    Ok(runtimes)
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

async fn install_runtime(client: &Client, shipped: &Value) -> anyhow::Result<&'static str> {
    let requests = Request::new(format!("/apis/{API_VERSION}/clustertrainingruntimes"));
    let stored = get(client, &requests, name_of(shipped)).await?;
    let mut wanted = match &stored {
        None => shipped.clone(),
        Some(stored) => match stored["metadata"]["annotations"][INSTALLED].as_str() {
            None => return Ok("kept, because something else installed it"),
            Some(installed) if installed != fingerprint(stored) => return Ok("kept, because it was edited"),
            Some(_) => upgraded(stored.clone(), shipped),
        },
    };
    let write = async |runtime: &Value, dry_run: bool| -> anyhow::Result<Value> {
        let (params, body) =
            (PostParams { dry_run, field_manager: Some(MANAGER.into()) }, serde_json::to_vec(runtime)?);
        let mut request = match &stored {
            Some(_) => requests.replace(name_of(shipped), &params, body)?,
            None => requests.create(&params, body)?,
        };
        // Without it, a misspelt field is dropped.
        *request.uri_mut() = format!("{}&fieldValidation=Strict", request.uri()).parse()?;
        Ok(client.request(request).await?)
    };
    // The fingerprint is of the spec as it will be stored, with the API server's defaults.
    let defaulted = write(&wanted, true).await?;
    let content =
        |runtime: &Value| ["/spec", "/metadata/labels", "/metadata/annotations"].map(|at| runtime.pointer(at).cloned());
    if stored.as_ref().map(content) == Some(content(&defaulted)) {
        return Ok("unchanged");
    }
    wanted["metadata"]["annotations"][INSTALLED] = json!(fingerprint(&defaulted));
    write(&wanted, false).await?;
    Ok(if stored.is_some() { "updated" } else { "created" })
}

/// Takes the shipped spec. Labels, annotations and finalizers stay as users and the controller set them.
fn upgraded(mut stored: Value, shipped: &Value) -> Value {
    stored["spec"] = shipped["spec"].clone();
    for field in ["labels", "annotations"] {
        for (key, value) in shipped["metadata"][field].as_object().into_iter().flatten() {
            if stored["metadata"][field][key].is_null() {
                stored["metadata"][field][key] = value.clone();
            }
        }
    }
    stored
}

fn fingerprint(runtime: &Value) -> String {
    let mut spec = runtime["spec"].clone();
    spec.sort_all_objects();
    digest(&SHA256, spec.to_string().as_bytes()).as_ref()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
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
