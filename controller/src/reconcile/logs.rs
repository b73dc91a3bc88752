//! Reads the ends of containers' logs.

use std::time::Duration;

use futures::{AsyncReadExt, future::join_all};
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, api::LogParams};
use trainyard_shared::life::LogSource;

const TIMEOUT: Duration = Duration::from_secs(4);
const LINES: i64 = 300;
const BYTES: i64 = 256 * 1024;

/// One that can't be read is empty.
pub async fn read(client: &Client, namespace: &str, sources: &[LogSource]) -> Vec<String> {
    let pods = Api::<Pod>::namespaced(client.clone(), namespace);
    join_all(sources.iter().map(|source| text_in_time(&pods, source))).await
}

async fn text_in_time(pods: &Api<Pod>, source: &LogSource) -> String {
    let bytes = tokio::time::timeout(TIMEOUT, tail(pods, source)).await.ok().flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

/// As a stream, because a log need not be UTF-8.
async fn tail(pods: &Api<Pod>, source: &LogSource) -> Option<Vec<u8>> {
    let options = LogParams {
        container: Some(source.container.clone()),
        previous: source.previous,
        tail_lines: Some(LINES),
        limit_bytes: Some(BYTES),
        ..LogParams::default()
    };
    let mut bytes = Vec::new();
    let mut stream = std::pin::pin!(pods.log_stream(&source.pod, &options).await.ok()?);
    stream.read_to_end(&mut bytes).await.ok()?;
    Some(bytes)
}
