//! What Kubernetes declares about its own types and k8s-openapi's schemas leave out: list keys, atomic structs,
//! defaults and formats. A CRD that embeds those types must say it again, or server-side apply would treat a stored
//! object differently.

use serde_json::{Value, json};

const QUANTITY: &str = concat!(
    r"^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))",
    r"(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$"
);

const ATOMIC: &[&str] = &[
    "ConfigMapEnvSource",
    "ConfigMapKeySelector",
    "ConfigMapProjection",
    "ConfigMapVolumeSource",
    "FileKeySelector",
    "LabelSelector",
    "LocalObjectReference",
    "NodeSelector",
    "NodeSelectorTerm",
    "ObjectFieldSelector",
    "ResourceFieldSelector",
    "SecretEnvSource",
    "SecretKeySelector",
    "SecretProjection",
    "TypedLocalObjectReference",
];

/// Completes the schema of the Kubernetes type with this short name.
pub fn complete(name: &str, schema: &mut Value) {
    let int_or_string =
        || json!({ "anyOf": [{ "type": "integer" }, { "type": "string" }], "x-kubernetes-int-or-string": true });
    match name {
        "IntOrString" => *schema = int_or_string(),
        "Quantity" => {
            *schema = int_or_string();
            schema["pattern"] = json!(QUANTITY);
        }
        "ObjectMeta" => *schema = embedded_metadata(),
        _ if ATOMIC.contains(&name) => schema["x-kubernetes-map-type"] = json!("atomic"),
        _ => {}
    }
    // k8s-openapi requires it of every kind, but a template may leave it out.
    let mut optional = vec![json!("metadata")];
    for (field, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if let (Some(Value::Object(markers)), Some(property)) = (markers(name, field), property.as_object_mut()) {
            if markers.contains_key("default") {
                optional.push(json!(field));
            }
            property.extend(markers);
        }
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|field| !optional.contains(field));
    }
}

fn markers(name: &str, field: &str) -> Option<Value> {
    let keyed = |keys: &[&str]| json!({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys });
    let default = |value: Value| json!({ "default": value });
    Some(match (name, field) {
        ("PodSpec", "containers" | "initContainers" | "ephemeralContainers" | "volumes")
        | ("PodSpec", "imagePullSecrets" | "resourceClaims" | "schedulingGates")
        | ("Container" | "EphemeralContainer", "env")
        | ("ResourceRequirements", "claims") => keyed(&["name"]),
        ("PodSpec", "hostAliases") => keyed(&["ip"]),
        ("PodSpec", "topologySpreadConstraints") => keyed(&["topologyKey", "whenUnsatisfiable"]),
        ("PodSpec", "nodeSelector") => json!({ "x-kubernetes-map-type": "atomic" }),
        ("Container" | "EphemeralContainer", "ports") => keyed(&["containerPort", "protocol"]),
        ("Container" | "EphemeralContainer", "volumeDevices") => keyed(&["devicePath"]),
        ("Container" | "EphemeralContainer", "volumeMounts") => keyed(&["mountPath"]),
        ("PersistentVolumeClaimStatus", "conditions") => keyed(&["type"]),
        ("ContainerRestartRuleOnExitCodes" | "PodFailurePolicyOnExitCodesRequirement", "values") => {
            json!({ "x-kubernetes-list-type": "set" })
        }

        ("LocalObjectReference" | "ConfigMapEnvSource" | "ConfigMapKeySelector" | "ConfigMapProjection", "name")
        | ("ConfigMapVolumeSource" | "SecretEnvSource" | "SecretKeySelector" | "SecretProjection", "name")
        | ("GRPCAction", "service") => default(json!("")),
        ("AzureDiskVolumeSource", "readOnly") | ("FileKeySelector", "optional") => default(json!(false)),
        ("AzureDiskVolumeSource", "fsType") => default(json!("ext4")),
        ("ContainerPort", "protocol") => default(json!("TCP")),
        ("ISCSIVolumeSource", "iscsiInterface") => default(json!("default")),
        ("RBDVolumeSource", "keyring") => default(json!("/etc/ceph/keyring")),
        ("RBDVolumeSource", "pool") => default(json!("rbd")),
        ("RBDVolumeSource", "user") => default(json!("admin")),
        ("ScaleIOVolumeSource", "fsType") => default(json!("xfs")),
        ("ScaleIOVolumeSource", "storageMode") => default(json!("ThinProvisioned")),

        ("Condition", "message") => json!({ "maxLength": 32768 }),
        ("Condition", "observedGeneration") => json!({ "minimum": 0 }),
        ("Condition", "reason") => {
            json!({ "minLength": 1, "maxLength": 1024, "pattern": "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$" })
        }
        ("Condition", "status") => json!({ "enum": ["True", "False", "Unknown"] }),
        ("Condition", "type") => json!({ "maxLength": 316, "pattern": concat!(
            r"^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?",
            r"(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$"
        ) }),
        _ => return None,
    })
}

/// The metadata of a template, as opposed to that of a stored object.
fn embedded_metadata() -> Value {
    let text = json!({ "type": "string" });
    let map = json!({ "type": "object", "additionalProperties": text });
    json!({ "type": "object", "properties": {
        "name": text,
        "namespace": text,
        "labels": map,
        "annotations": map,
        "finalizers": { "type": "array", "items": text },
    } })
}
