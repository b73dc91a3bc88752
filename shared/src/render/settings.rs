/// What the installation adds to every job.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// `None` turns progress reports off.
    pub status: Option<StatusEndpoint>,
}

/// Where training pods find the gateway, and the CA (PEM) that they trust it by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusEndpoint {
    pub service: String,
    pub namespace: String,
    pub port: u16,
    pub ca: String,
}
