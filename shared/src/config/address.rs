use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

/// Where a listener binds, in Go's notation: `:8081`, `127.0.0.1:8081`, `[::1]:8081`, or `0` for no listener.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BindAddress {
    Off,
    /// An empty host means every address.
    On {
        host: String,
        port: u16,
    },
}

impl BindAddress {
    pub(super) fn everywhere(port: u16) -> Self {
        Self::On { host: String::new(), port }
    }

    fn parse(text: &str) -> Option<Self> {
        if text == "0" {
            return Some(Self::Off);
        }
        let (host, port) = text.rsplit_once(':')?;
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        if bracketed.is_none() && host.contains(':') {
            return None;
        }
        Some(Self::On { host: bracketed.unwrap_or(host).into(), port: port.parse().ok()? })
    }
}

impl<'de> Deserialize<'de> for BindAddress {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let address = if value == 0 { Some(Self::Off) } else { value.as_str().and_then(Self::parse) };
        address.ok_or_else(|| {
            D::Error::custom(format!("{value} is not an address; write :PORT or HOST:PORT, or 0 for no listener"))
        })
    }
}

impl Serialize for BindAddress {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Off => serializer.serialize_str("0"),
            Self::On { host, port } if host.contains(':') => serializer.collect_str(&format_args!("[{host}]:{port}")),
            Self::On { host, port } => serializer.collect_str(&format_args!("{host}:{port}")),
        }
    }
}
