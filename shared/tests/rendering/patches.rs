use proptest::prelude::*;
use proptest::sample::subsequence;
use serde_json::{Value, json};

use crate::inputs::*;

/// The pod of a trainer with a container `side`, after these patches to the pod's spec.
fn merged(pod: &str, patches: &[&str]) -> Value {
    let mut base = with(parse("containers: [{name: side, image: a}]"), parse(pod));
    base["containers"].as_array_mut().unwrap().push(json!({"name": "node", "image": "a"}));
    let patches: Vec<_> = patches.iter().map(|spec| format!("spec: {{{spec}}}")).collect();
    let job = patched_job(&patches.iter().map(String::as_str).collect::<Vec<_>>());
    built(&job, &runtime("{}", &[trainer("{}", &base.to_string())])).pod("node")
}

#[test]
fn fields_merge_as_in_kubernetes() {
    for (field, base, patch, wanted) in [
        ("nodeSelector", "{a: x, b: x}", "{b: z, c: ''}", "{a: x, b: z, c: ''}"),
        ("tolerations", "[{key: a}]", "[{key: b}]", "[{key: b}]"),
        ("tolerations", "[{key: a}]", "[]", "[{key: a}]"),
        ("schedulingGates", "[{name: a}]", "[{name: b}]", "[{name: b}, {name: a}]"),
        ("imagePullSecrets", "[{name: a}, {name: b}]", "[{name: b}, {name: c}]", "[{name: a}, {name: b}, {name: c}]"),
        ("terminationGracePeriodSeconds", "30", "0", "0"),
        (
            "securityContext",
            "{runAsUser: 1, supplementalGroups: [1, 2], sysctls: [{name: a, value: x}]}",
            "{fsGroup: 2, supplementalGroups: [3], sysctls: []}",
            "{runAsUser: 1, fsGroup: 2, supplementalGroups: [3], sysctls: [{name: a, value: x}]}",
        ),
        (
            "volumes",
            "[{name: a, emptyDir: {medium: Memory}}]",
            "[{name: a, emptyDir: {sizeLimit: 1Gi}}]",
            "[{name: a, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]",
        ),
        ("volumes", "[{name: a, nfs: {server: s, path: /}}]", "[{name: a, emptyDir: {}}]", "[{name: a, emptyDir: {}}]"),
        ("volumes", "[{name: a, emptyDir: {}}]", "[{name: a}]", "[{name: a, emptyDir: {}}]"),
    ] {
        let pod = merged(&format!("{field}: {base}"), &[&format!("{field}: {patch}")]);
        assert_eq!(pod[field], parse(wanted), "{field}: {base} + {patch}");
    }
}

#[test]
fn a_variable_has_one_source_after_a_patch() {
    let sources = ["value: x", "valueFrom: {fieldRef: {fieldPath: a}}", "valueFrom: {secretKeyRef: {name: a, key: b}}"];
    for (old, new) in sources.iter().flat_map(|old| sources.map(|new| (old, new))) {
        let base = format!("containers: [{{name: side, image: a, env: [{{name: A, {old}}}]}}]");
        let pod = merged(&base, &[&format!("containers: [{{name: side, env: [{{name: A, {new}}}]}}]")]);
        assert_eq!(pod["containers"][0]["env"], parse(&format!("[{{name: A, {new}}}]")));
    }
}

#[test]
fn mounts_merge_by_path_and_later_patches_win() {
    let mount = |name: &str, path: &str| {
        format!("containers: [{{name: side, volumeMounts: [{{name: {name}, mountPath: {path}}}]}}]")
    };
    let pod = merged("{}", &[&mount("a", "/x"), &mount("a", "/y"), &mount("b", "/x")]);
    assert_eq!(pod["containers"][0]["volumeMounts"], parse("[{name: a, mountPath: /y}, {name: b, mountPath: /x}]"));
}

#[test]
fn a_label_may_be_named_like_a_list() {
    let built = built(&patched_job(&["metadata: {labels: {env: a, volumes: b}}"; 2]), &runtime("{}", &[]));
    assert_eq!(built.job("node")["template"]["metadata"]["labels"], json!({"env": "a", "volumes": "b"}));
}

fn letters() -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(vec!["a", "b", "c", "d", "e", "f"], 0..=6).prop_shuffle()
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn keyed_lists_keep_every_item_once_and_in_order(old in letters(), new in letters()) {
        let side = |names: &[&str], value: &str| {
            let env: Vec<_> = names.iter().map(|name| json!({"name": name, "value": value})).collect();
            json!({"name": "side", "image": "a", "env": env})
        };
        let base = json!({"containers": [side(&old, "old")]});
        let patch = format!("containers: [{}]", side(&new, "new"));
        let pod = merged(&base.to_string(), &[&patch]);
        let env = &pod["containers"][0]["env"];

        let with_value = |value: &str| -> Vec<&str> {
            let items = env.as_array().into_iter().flatten().filter(|item| item["value"] == value);
            items.map(|item| item["name"].as_str().unwrap()).collect()
        };
        let untouched: Vec<_> = old.iter().copied().filter(|name| !new.contains(name)).collect();
        assert_eq!((with_value("new"), with_value("old")), (new.clone(), untouched));
        assert_eq!(merged(&base.to_string(), &[&patch, &patch]), pod);
    }
}
