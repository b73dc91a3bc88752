//! Where the Lease is kept.

use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{Api, Client};
use trainyard_platform::watch::{Event, Target, watch};

use crate::field_manager;

pub trait Store: Send + Sync + 'static {
    fn get(&self) -> impl Future<Output = anyhow::Result<Option<Lease>>> + Send;

    /// Replaces the version that `lease` names, or creates it if it names none. `None` means that we came too late.
    fn put(&self, lease: Lease) -> impl Future<Output = anyhow::Result<Option<Lease>>> + Send;

    /// Each new state. It may lag or stall.
    fn changes(&self) -> BoxStream<'static, Option<Lease>>;
}

pub struct ApiStore {
    api: Api<Lease>,
    name: String,
    target: Target,
}

impl ApiStore {
    pub fn new(client: Client, namespace: &str, name: &str) -> Self {
        let target = Target::of::<Lease>().namespace(namespace).fields(&format!("metadata.name={name}"));
        Self { api: Api::namespaced(client, namespace), name: name.into(), target }
    }
}

impl Store for ApiStore {
    async fn get(&self) -> anyhow::Result<Option<Lease>> {
        Ok(self.api.get_opt(&self.name).await?)
    }

    async fn put(&self, mut lease: Lease) -> anyhow::Result<Option<Lease>> {
        lease.metadata.name = Some(self.name.clone());
        let params = field_manager::post_options();
        let answer = match lease.metadata.resource_version {
            Some(_) => self.api.replace(&self.name, &params, &lease).await,
            None => self.api.create(&params, &lease).await,
        };
        match answer {
            Err(kube::Error::Api(status)) if status.code == 409 => Ok(None),
            answer => Ok(Some(answer?)),
        }
    }

    fn changes(&self) -> BoxStream<'static, Option<Lease>> {
        let states = watch(self.api.clone().into_client(), self.target.clone()).filter_map(async |event| match event {
            Event::Applied(_, lease) => Some(Some(lease)),
            Event::Deleted(_) => Some(None),
            _ => None,
        });
        states.boxed()
    }
}
