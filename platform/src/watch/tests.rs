use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures::stream;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::Frame;
use k8s_openapi::api::core::v1::Pod;
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::Instant;
use tower::BoxError;

use super::*;

type Queries = Arc<Mutex<Vec<String>>>;

fn pod(version: usize) -> Value {
    json!({"metadata": {"name": "a", "resourceVersion": version.to_string()}})
}

fn number(query: &str, name: &str) -> usize {
    let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    value.map_or(0, |value| value.parse().unwrap())
}

/// It has `count` pods, and a page of more than `most_per_page` is too large. Each watch brings one change, and then
/// goes silent.
fn client(count: usize, most_per_page: usize) -> (Client, Queries) {
    let queries = Queries::default();
    let seen = queries.clone();
    let service = tower::service_fn(move |request: http::Request<kube::client::Body>| {
        let query = request.uri().query().unwrap().to_owned();
        seen.lock().push(query.clone());
        async move {
            let (start, limit) = (number(&query, "continue"), number(&query, "limit"));
            if limit > most_per_page {
                return Err(Limited::new(Full::new(Bytes::from("page")), 0).collect().await.unwrap_err());
            }
            let (text, rest) = if query.contains("watch=true") {
                let changed = pod(number(&query, "resourceVersion") + 1);
                (format!("{{\"type\":\"MODIFIED\",\"object\":{changed}}}\n"), stream::pending().boxed())
            } else {
                let end = count.min(start + limit);
                let metadata = json!({"resourceVersion": "1000", "continue": (end < count).then(|| end.to_string())});
                let items: Vec<_> = (start..end).map(pod).collect();
                (json!({"metadata": metadata, "items": items}).to_string(), stream::empty().boxed())
            };
            let frames = stream::iter([Ok::<_, BoxError>(Frame::data(Bytes::from(text)))]).chain(rest);
            Ok::<_, BoxError>(http::Response::new(StreamBody::new(frames)))
        }
    });
    (Client::new(service, "default"), queries)
}

#[tokio::test(start_paused = true)]
async fn a_silent_watch_is_replaced_from_where_it_was() {
    let (client, queries) = client(0, 250);
    let (start, events) = (Instant::now(), watch::<IgnoredAny>(client, Target::of::<Pod>()));
    let version = async |event| if let Event::Applied(id, _) = event { Some(id.resource_version) } else { None };
    assert_eq!(events.take(5).filter_map(version).collect::<Vec<_>>().await, ["1001", "1002"]);
    assert!((Duration::from_secs(35)..Duration::from_secs(36)).contains(&start.elapsed()));
    assert_eq!(queries.lock().iter().map(|query| number(query, "timeoutSeconds")).collect::<Vec<_>>(), [0, 30, 30]);
}

#[tokio::test(start_paused = true)]
async fn a_page_that_is_too_large_is_asked_for_in_smaller_ones() {
    let (client, queries) = client(12, 4);
    let pods: Vec<Value> = list(&client, &Target::of::<Pod>()).await.unwrap();
    assert_eq!(pods, (0..12).map(pod).collect::<Vec<_>>());
    let limits: Vec<_> = queries.lock().iter().map(|query| number(query, "limit")).collect();
    assert_eq!(limits, [250, 1, 2, 4, 8, 1, 2, 4]);
}
