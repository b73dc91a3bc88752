//! Events about a job.

use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
    jiff::Timestamp,
};
use kube::{Api, Client};
use trainyard_shared::{
    life::{Announcement, Job},
    names::API_VERSION,
};

use crate::field_manager::post_options;

pub async fn announce(client: &Client, job: &Job, news: &Announcement) {
    tracing::info!(job = %job.key, reason = news.reason, "changed");
    let events = Api::<Event>::namespaced(client.clone(), &job.key.namespace);
    // The status has it too, so a lost Event isn't worth a retry.
    if let Err(error) = events.create(&post_options(), &event(job, news)).await {
        tracing::debug!(job = %job.key, %error, "can't create an Event");
    }
}

/// A core/v1 Event with `firstTimestamp`, because the SDK reads no other.
fn event(job: &Job, news: &Announcement) -> Event {
    let (name, now) = (job.key.name.to_string(), Timestamp::now());
    Event {
        metadata: ObjectMeta { name: Some(format!("{name}.{:x}", now.as_nanosecond())), ..ObjectMeta::default() },
        involved_object: ObjectReference {
            api_version: Some(API_VERSION.into()),
            kind: Some("TrainJob".into()),
            namespace: Some(job.key.namespace.to_string()),
            name: Some(name),
            uid: Some(job.uid.clone()),
            ..ObjectReference::default()
        },
        type_: Some(if news.is_warning { "Warning" } else { "Normal" }.into()),
        reason: Some(news.reason.into()),
        message: Some(news.message.clone()),
        source: Some(EventSource { component: Some("trainyard-controller".into()), host: None }),
        count: Some(1),
        first_timestamp: Some(Time(now)),
        last_timestamp: Some(Time(now)),
        ..Event::default()
    }
}
