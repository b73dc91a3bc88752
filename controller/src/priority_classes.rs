//! The one admission rule that needs a cluster.

use k8s_openapi::api::scheduling::v1::PriorityClass;
use kube::{Api, Client};

use crate::error::Error;

/// Those of these names that no PriorityClass has.
pub async fn missing(client: &Client, names: &[String]) -> Result<Vec<String>, Error> {
    let (classes, mut missing) = (Api::<PriorityClass>::all(client.clone()), Vec::new());
    for name in names {
        match classes.get_metadata_opt(name).await {
            Ok(Some(_)) => {}
            Ok(None) | Err(kube::Error::BuildRequest(_)) => missing.push(name.clone()),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(missing)
}
