use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Tls {
    /// `1.2` or `1.3`, also spelled `VersionTLS12` and `VersionTLS13`. Lower versions are accepted and mean `1.2`.
    pub min_version: TlsVersion,
    /// The cipher suites to offer, by their IANA names. Empty means all that are supported.
    pub cipher_suites: Vec<String>,
    /// The protocols to offer by ALPN, best first: `h2`, `http/1.1`. When set, it overrides `--enable-http2`.
    pub next_protos: Vec<Protocol>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub enum TlsVersion {
    #[default]
    #[serde(rename = "1.2")]
    V1_2,
    #[serde(rename = "1.3")]
    V1_3,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Protocol {
    #[serde(rename = "h2")]
    Http2,
    #[serde(rename = "http/1.1")]
    Http1,
}

impl<'de> Deserialize<'de> for TlsVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Unquoted, 1.3 is a number in YAML.
        let value = Value::deserialize(deserializer)?;
        match value.as_str().map_or_else(|| value.to_string(), str::to_owned).as_str() {
            "1.0" | "1.1" | "1.2" | "VersionTLS10" | "VersionTLS11" | "VersionTLS12" => Ok(Self::V1_2),
            "1.3" | "VersionTLS13" => Ok(Self::V1_3),
            _ => Err(D::Error::custom(format!("{value} is not a TLS version; write 1.2 or 1.3"))),
        }
    }
}
