//! The one admission rule that needs a cluster.

use k8s_openapi::api::scheduling::v1::PriorityClass;
use kube::{Api, Client};
use trainyard_shared::{admission, findings::Findings};

use crate::error::Error;

pub async fn check(client: &Client, names: &[String], findings: &mut Findings) -> Result<(), Error> {
    let classes = Api::<PriorityClass>::all(client.clone());
    for name in names {
        match classes.get_metadata_opt(name).await {
            Ok(Some(_)) => {}
            Ok(None) | Err(kube::Error::BuildRequest(_)) => admission::missing_priority_class(name, findings),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
