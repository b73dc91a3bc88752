//! Seeded jobs, runtimes and patches, a good share of them wrong.

use std::cell::Cell;
use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use trainyard_shared::admission::{check_job, check_runtime};
use trainyard_shared::api::{Runtime, TrainJob};
use trainyard_shared::render::{Rendering, placement, render, snapshot};

use crate::inputs::*;

/// Some of these YAML objects, merged.
fn some_of(parts: &[&str], most: usize) -> impl Strategy<Value = Value> + use<> {
    let parts: Vec<_> = parts.iter().copied().map(parse).collect();
    subsequence(parts, 0..=most).prop_map(|parts| parts.into_iter().fold(json!({}), with))
}

fn counts() -> impl Strategy<Value = Option<i32>> {
    prop_oneof![
        6 => Just(None),
        12 => (0..12).prop_map(Some),
        1 => select(vec![i32::MIN, -1, 1001, 100_001, i32::MAX]).prop_map(Some),
    ]
}

fn steps() -> impl Strategy<Value = Vec<Value>> {
    let containers = [
        "resources: {limits: {nvidia.com/gpu: 2, cpu: 1500m}}",
        "resources: {requests: {example.com/gpu: 9Ei, memory: 9Ei}}",
        "env: [{name: PET_NNODES, value: a}, {name: KUBEFLOW_TRAINER_SERVER_URL, value: b}]",
        "ports: [{containerPort: 29500, name: mine}, {containerPort: 80}]",
        "volumeMounts: [{name: initializer, mountPath: /etc/mpi}, {name: initializer, mountPath: /dev/shm}]",
    ];
    let pods = [
        "volumes: [{name: initializer, emptyDir: {}}, {name: kubeflow-trainer-token, emptyDir: {}}]",
        "initContainers: [{name: side, image: a, env: [{name: A, value: b}]}]",
    ];
    let one = |name: &'static str, roles: Vec<&'static str>| {
        let dependency =
            proptest::option::weighted(0.1, (select(vec!["data", "launcher"]), select(vec!["Ready", "Complete"])));
        (select(roles), some_of(&containers, 3), some_of(&pods, 2), counts(), dependency).prop_map(
            move |(role, container, pod, count, dependency)| {
                let made = step(name, role, &container.to_string(), &pod.to_string());
                let made = with(made, json!({"template": {"spec": {"parallelism": count}}}));
                dependency.into_iter().fold(made, |made, (other, status)| after(made, other, status))
            },
        )
    };
    let optional = |name, roles| proptest::option::of(one(name, roles));
    (
        optional("data", vec!["dataset-initializer"]),
        optional("launcher", vec!["trainer", ""]),
        one("node", vec!["trainer", ""]),
    )
        .prop_map(|(data, launcher, node)| [data, launcher, Some(node)].into_iter().flatten().collect())
}

fn runtimes() -> impl Strategy<Value = Runtime> {
    let frameworks = [
        "torch: {}",
        "torch: {envInjection: {targets: [{jobName: node, containerNames: [side]}]}}",
        "jax: {}",
        "xgboost: {}",
        "mpi: {}",
        "mpi: {runLauncherAsNode: true}",
        "flux: {}",
    ];
    let rest = [
        "mlPolicy: null",
        "podGroupPolicy: {coscheduling: {}}",
        "podGroupPolicy: {volcano: {}}",
        "template: {spec: {network: {subdomain: net}}}",
    ];
    (select(frameworks.map(parse).to_vec()), counts(), some_of(&rest, 2), steps()).prop_map(
        |(framework, nodes, rest, steps)| {
            let policy = json!({"mlPolicy": with(framework, json!({"numNodes": nodes}))});
            runtime(&with(policy, rest).to_string(), &steps)
        },
    )
}

fn jobs() -> impl Strategy<Value = TrainJob> {
    let settings = [
        "trainer: {image: mine, command: [run, it], args: []}",
        "{runtimeRef: {name: torchtune-llama3.3-70b}, trainer: {command: [tune, run]}}",
        "trainer: {env: [{name: A, value: $(B)}, {name: JAX_PROCESS_ID, value: '0'}]}",
        "trainer: {resourcesPerNode: {limits: {nvidia.com/gpu: 8, memory: 1e30}}}",
        "initializer: {dataset: {storageUri: 's3://a/b', env: [{name: STORAGE_URI, value: c}]}}",
        "suspend: true",
    ];
    let pods = [
        "metadata: {labels: {scheduling.x-k8s.io/pod-group: other}}",
        "spec: {nodeSelector: {a: b}, tolerations: [{key: a}]}",
        "spec: {volumes: [{name: initializer, secret: {secretName: a}}, {name: mpi-ssh-auth, emptyDir: {}}]}",
        "spec: {containers: [{name: node, volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /a}]}]}",
        "spec: {initContainers: [{name: side, env: [{name: A, valueFrom: {fieldRef: {fieldPath: a}}}]}]}",
    ];
    let patches = vec((select(vec!["node", "node", "launcher"]), some_of(&pods, 3)), 0..3);
    let length = prop_oneof![3 => Just(3), 1 => 40..52_usize];
    (length, counts(), counts(), some_of(&settings, 3), patches).prop_map(
        |(length, nodes, processes, settings, patches)| {
            let patches: Vec<_> = patches.iter().map(|(step, pod)| patch("a", step, &pod.to_string())).collect();
            let spec = json!({"trainer": {"numNodes": nodes, "numProcPerNode": processes}, "runtimePatches": patches});
            let mut job = job_of(with(spec, settings));
            job.metadata.name = Some("j".repeat(length));
            job
        },
    )
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn assert_unique(list: &Value, key: &str) {
    let keys: BTreeSet<_> = items(list).map(|item| item[key].to_string()).collect();
    assert_eq!(keys.len(), items(list).count(), "{list}");
}

/// The rules of JobSet and of the API server that these inputs could break.
fn assert_valid(rendering: &Rendering) {
    let jobset = json!(rendering.jobset);
    let mut earlier = Vec::new();
    for step in items(&jobset["spec"]["replicatedJobs"]) {
        assert!(items(&step["dependsOn"]).all(|dependency| earlier.contains(&&dependency["name"])));
        earlier.push(&step["name"]);

        let (job, pod) = (&step["template"]["spec"], &step["template"]["spec"]["template"]["spec"]);
        let pods = job["parallelism"].as_i64().unwrap();
        assert!((0..=100_000).contains(&pods) && job["completions"] == pods);
        let [name, step] = [&jobset["metadata"]["name"], &step["name"]].map(|name| name.as_str().unwrap());
        assert!(format!("{name}-{step}-0-{}-abcde", pods - 1).len() <= 63);

        assert_unique(&pod["volumes"], "name");
        assert!(items(&pod["volumes"]).all(|volume| volume.as_object().unwrap().len() == 2), "{pod}");
        for container in items(&pod["containers"]).chain(items(&pod["initContainers"])) {
            assert!(container["image"].is_string());
            assert_unique(&container["env"], "name");
            assert_unique(&container["ports"], "containerPort");
            assert_unique(&container["volumeMounts"], "mountPath");
            assert!(items(&container["env"]).all(|it| it["value"].is_null() || it["valueFrom"].is_null()));
        }
    }
    for companion in &rendering.companions {
        let files = companion.content["data"].as_object().into_iter().flatten();
        assert!(files.map(|(_, text)| text.as_str().unwrap().len()).sum::<usize>() <= 1 << 20);
    }
}

#[test]
fn nothing_panics_and_what_is_admitted_is_valid() {
    const CASES: u32 = 1000;
    let admitted = Cell::new(0);
    let outcome = TestRunner::new(crate::testing::seeded(CASES)).run(&(jobs(), runtimes()), |(job, runtime)| {
        check_runtime(&runtime);
        let rendering = render(&job, &runtime, &reporting());
        if check_job(&job, &runtime, &reporting()).0.errors.is_empty() {
            admitted.set(admitted.get() + 1);
            assert_valid(&rendering);
        }

        // From its snapshot, a job renders to what it has, and needs no change.
        let saved = snapshot::config_map("job", &runtime).unwrap();
        let again =
            render(&job, &snapshot::read(saved.content["data"]["runtime"].as_str().unwrap()).unwrap(), &reporting());
        assert_eq!(again, rendering);
        assert_eq!(placement::changes(&rendering.jobset, &again.jobset), [Value::Null; 0]);
        assert!(!placement::needs_new_jobset(&job, &rendering.jobset, &again.jobset));
        Ok(())
    });
    outcome.unwrap();
    assert!((CASES / 5..CASES * 4 / 5).contains(&admitted.get()), "{} of {CASES} were admitted", admitted.get());
}
