//! Keeps the two Secrets and the two webhook configurations right. Every replica runs this.
//!
//! Each write names the version that it replaces, so of replicas that disagree one wins and the others adopt its work.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::Context;
use futures::{FutureExt, StreamExt, stream::BoxStream};
use k8s_openapi::{
    ByteString,
    api::{
        admissionregistration::v1::{
            MutatingWebhookConfiguration, ValidatingWebhookConfiguration, WebhookClientConfig,
        },
        core::v1::Secret,
    },
    jiff::Timestamp,
};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, ObjectMeta, Patch},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;
use trainyard_platform::{
    Condition, Process,
    watch::{Event, Target, watch},
};

use crate::field_manager;

use super::{
    CA_CERTIFICATE, CA_KEY, LEAF_CERTIFICATE, LEAF_KEY, Publisher, entry,
    issuer::Issuer,
    leaf::{Leaf, Profile},
    named,
};
use crate::election::Leadership;

/// Between passes. It bounds the load when another program keeps undoing our work.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// Timers don't follow the wall clock, by which certificates expire.
const LONGEST_SLEEP_SECONDS: i64 = 3600;

pub struct Keeper {
    process: Process,
    client: Client,
    secrets: Api<Secret>,
    leadership: Leadership,
    publisher: Publisher,
    /// The CA last seen in the Secret. Running jobs trust it, so it is put back if the Secret loses it.
    remembered: Option<Arc<Issuer>>,
}

impl Keeper {
    pub fn new(process: Process, client: Client, leadership: Leadership, publisher: Publisher) -> Self {
        let secrets = Api::namespaced(client.clone(), &process.namespace);
        Self { process, client, secrets, leadership, publisher, remembered: None }
    }

    pub async fn run(mut self, ready: Condition) {
        let (mut changes, mut pause) = (self.changes(), SHORTEST_PAUSE);
        loop {
            let leads = self.leadership.holds();
            let due = match self.pass(leads).await {
                Ok(due) => {
                    ready.set(true);
                    pause = SHORTEST_PAUSE;
                    due
                }
                Err(error) if lost_a_race(&error) => 0,
                Err(error) => {
                    tracing::warn!(error = format!("{error:#}"), "can't put the certificates in place; retrying");
                    pause = LONGEST_BACKOFF.min(pause * 2);
                    0
                }
            };
            tokio::time::sleep(pause).await;
            let wait = (due.saturating_mul(1000) - Timestamp::now().as_millisecond()).max(0);
            let wait = Duration::from_millis(wait.min(LONGEST_SLEEP_SECONDS * 1000).unsigned_abs());
            tokio::select! {
                _ = changes.next() => {}
                () = tokio::time::sleep(wait) => {}
                () = self.leadership.acquired(), if !leads => {}
            }
            // The next pass reads everything afresh.
            while let Some(Some(())) = changes.next().now_or_never() {}
        }
    }

    fn changes(&self) -> BoxStream<'static, ()> {
        let config = &self.process.config;
        let secrets = [&config.cert_management.webhook_secret_name, &config.status_server.secret_name]
            .map(|name| named(Target::of::<Secret>().namespace(&self.process.namespace), name));
        let configurations = configurations().map(|(resource, name)| named(Target::new(resource), name));
        let targets = secrets.into_iter().chain(configurations);
        futures::stream::select_all(targets.map(|target| watch::<IgnoredAny>(self.client.clone(), target)))
            .filter(|event| std::future::ready(!matches!(event, Event::Listing | Event::Failed { .. })))
            .map(drop)
            .boxed()
    }

    /// Returns when the next pass is due, in Unix seconds.
    async fn pass(&mut self, leads: bool) -> anyhow::Result<i64> {
        let config = self.process.config.clone();
        let (webhook_name, gateway_name) =
            (&config.cert_management.webhook_secret_name, &config.status_server.secret_name);
        // The CA is read last, so that whatever follows a newer one than we saw has a newer version too.
        let mut trusting = Vec::new();
        for (resource, name) in configurations() {
            let api = Api::<DynamicObject>::all_with(self.client.clone(), &resource);
            trusting.extend(api.get_opt(name).await.context(name)?.map(|object| (api, object)));
        }
        let gateway = self.secrets.get_opt(gateway_name).await.with_context(|| format!("Secret {gateway_name}"))?;
        let webhook = self.secrets.get_opt(webhook_name).await.with_context(|| format!("Secret {webhook_name}"))?;

        let issuer = self.issuer(webhook.as_ref(), leads).await?;
        let service = config.cert_management.webhook_service_name.as_str();
        let profile = self.profile("trainyard-controller", &[service]);
        let (leaf, webhook_due) = profile.maintain(leaf_in(webhook.as_ref()), &issuer, leads, now())?;
        self.store(webhook_name, webhook, &issuer.bundle, Some(&issuer.key), &leaf).await?;
        self.process.certificate.install(&leaf.chain, &leaf.key)?;
        self.publisher.publish(&issuer.bundle);
        self.remembered = Some(issuer.clone());

        // One that can't be written doesn't keep the others from their repair.
        let mut injected = Ok(());
        for (api, object) in trusting {
            injected = injected.and(self.inject(&api, &object, &issuer.bundle).await);
        }
        // Jobs that Kubeflow Trainer made post to the webhook Service.
        let profile = self.profile("trainyard-gateway", &[config.status_service_name(), service]);
        let (leaf, gateway_due) = profile.maintain(leaf_in(gateway.as_ref()), &issuer, leads, now())?;
        self.store(gateway_name, gateway, &issuer.bundle, None, &leaf).await?;
        injected.map(|()| webhook_due.min(gateway_due).min(if leads { issuer.retires } else { issuer.expires }))
    }

    async fn issuer(&self, secret: Option<&Secret>, leads: bool) -> anyhow::Result<Arc<Issuer>> {
        let generate = || tokio::task::spawn_blocking(|| Issuer::generate(now()));
        let problem = match Issuer::load(entry(secret, CA_CERTIFICATE), entry(secret, CA_KEY), now()) {
            Ok(old) if leads && old.retires <= now() => return Ok(Arc::new(generate().await??.succeeding(&old))),
            Ok(stored) => return Ok(Arc::new(stored)),
            Err(problem) => problem,
        };
        if let Some(remembered) = self.remembered.as_ref().filter(|issuer| now() < issuer.expires) {
            tracing::warn!(%problem, "the webhook Secret has lost its CA; putting it back");
            return Ok(remembered.clone());
        }
        tracing::info!(%problem, "the webhook Secret has no usable CA; making one");
        Ok(Arc::new(generate().await??))
    }

    fn profile(&self, server: &'static str, services: &[&str]) -> Profile {
        let hosts = services.iter().map(|service| format!("{service}.{}.svc", self.process.namespace)).collect();
        let lifetime = self.process.config.cert_management.leaf_lifetime.as_secs().min(u32::MAX.into());
        Profile { server, hosts, lifetime: lifetime as i64 }
    }

    /// Writes only if something differs, and keeps the Secret's other keys.
    async fn store(
        &self,
        name: &str,
        stored: Option<Secret>,
        bundle: &str,
        ca_key: Option<&str>,
        leaf: &Leaf,
    ) -> anyhow::Result<()> {
        let metadata = ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() };
        let mut wanted = stored.clone().unwrap_or(Secret { metadata, ..Secret::default() });
        let data = wanted.data.get_or_insert_with(BTreeMap::new);
        data.remove(CA_KEY);
        let entries = [(CA_CERTIFICATE, bundle.as_bytes()), (LEAF_CERTIFICATE, &leaf.chain), (LEAF_KEY, &leaf.key)];
        for (key, value) in entries.into_iter().chain(ca_key.map(|key| (CA_KEY, key.as_bytes()))) {
            data.insert(key.into(), ByteString(value.into()));
        }
        let params = field_manager::post_options();
        match stored {
            Some(stored) if stored == wanted => return Ok(()),
            Some(_) => self.secrets.replace(name, &params, &wanted).await,
            None => self.secrets.create(&params, &wanted).await,
        }
        .with_context(|| format!("Secret {name}"))?;
        tracing::info!(secret = name, "stored a certificate");
        Ok(())
    }

    async fn inject(&self, api: &Api<DynamicObject>, object: &DynamicObject, bundle: &str) -> anyhow::Result<()> {
        let (name, bundle) = (object.name_any(), ByteString(bundle.into()));
        let mut operations = Vec::new();
        for (index, webhook) in object.data["webhooks"].as_array().into_iter().flatten().enumerate() {
            let target = WebhookClientConfig::deserialize(&webhook["clientConfig"])?;
            // The configurations' names are the same for an installation in any namespace.
            let ours = target.service.is_none_or(|service| service.namespace == self.process.namespace);
            if ours && target.ca_bundle.as_ref() != Some(&bundle) {
                let path = format!("/webhooks/{index}/clientConfig/caBundle");
                operations.push(json!({ "op": "add", "path": path, "value": bundle }));
            }
        }
        if operations.is_empty() {
            return Ok(());
        }
        operations
            .push(json!({ "op": "add", "path": "/metadata/resourceVersion", "value": object.resource_version() }));
        let patch = Patch::<()>::Json(serde_json::from_value(operations.into())?);
        let params = field_manager::patch_options();
        api.patch(&name, &params, &patch).await.with_context(|| name.clone())?;
        tracing::info!(configuration = name, "set the caBundle");
        Ok(())
    }
}

fn configurations() -> [(ApiResource, &'static str); 2] {
    [
        (ApiResource::erase::<ValidatingWebhookConfiguration>(&()), "validator.trainer.kubeflow.org"),
        (ApiResource::erase::<MutatingWebhookConfiguration>(&()), "defaulter.trainer.kubeflow.org"),
    ]
}

fn leaf_in(secret: Option<&Secret>) -> Leaf {
    Leaf { chain: entry(secret, LEAF_CERTIFICATE).into(), key: entry(secret, LEAF_KEY).into() }
}

fn lost_a_race(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 409)
}

fn now() -> i64 {
    Timestamp::now().as_second()
}
