//! A list in pages whose size is bounded in bytes. The API server only counts objects, and each may be megabytes.

use http_body_util::LengthLimitError;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::{Client, api::ListParams};
use serde::Deserialize;

use super::{Target, raw::Raw};

const MOST_OBJECTS: u32 = 250;
/// After a page of less than this, the next may have twice as many objects.
const SMALL_PAGE_BYTES: usize = 2 << 20;

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    metadata: ListMeta,
    items: Option<Vec<Raw>>,
}

pub struct Pages {
    /// It outlasts a failed list, which may have failed for it.
    objects_per_page: u32,
    next: Option<String>,
}

/// What follows a page.
pub enum After {
    More,
    /// The list is whole, as of this resource version.
    End(String),
}

impl Pages {
    pub fn new() -> Self {
        Self { objects_per_page: MOST_OBJECTS, next: None }
    }

    /// After the last page, and after an error, the next is the first of a new list.
    pub async fn next(&mut self, client: &Client, target: &Target) -> kube::Result<(Vec<Raw>, After)> {
        let token = self.next.take();
        let text = loop {
            match self.read(client, target, token.clone()).await {
                Err(kube::Error::Service(error)) if self.objects_per_page > 1 => {
                    self.objects_per_page = 1;
                    if !error.is::<LengthLimitError>() {
                        return Err(kube::Error::Service(error));
                    }
                }
                answer => break answer?,
            }
        };
        if text.len() < SMALL_PAGE_BYTES {
            self.objects_per_page = MOST_OBJECTS.min(self.objects_per_page * 2);
        }
        let Page { metadata, items } = serde_json::from_str(&text).map_err(kube::Error::SerdeError)?;
        self.next = metadata.continue_.filter(|token| !token.is_empty());
        let after =
            if self.next.is_some() { After::More } else { After::End(metadata.resource_version.unwrap_or_default()) };
        Ok((items.unwrap_or_default(), after))
    }

    async fn read(&self, client: &Client, target: &Target, continue_token: Option<String>) -> kube::Result<String> {
        let params = ListParams {
            label_selector: target.labels.clone(),
            field_selector: target.fields.clone(),
            limit: Some(self.objects_per_page),
            continue_token,
            ..ListParams::default()
        };
        client.request_text(target.request().list(&params).map_err(kube::Error::BuildRequest)?).await
    }
}
