//! Whole renderings of our own runtimes. After a wanted change, run with `INSTA_UPDATE=always` and read the diff.

use serde_json::json;
use trainyard_shared::admission::check_runtime;
use trainyard_shared::findings::Findings;
use trainyard_shared::render::{render, snapshot};
use trainyard_shared::yaml;

use crate::inputs::*;

const CASES: [(&str, &str); 7] = [
    (
        "torch-distributed",
        "trainer: {numNodes: 2, command: [torchrun, ddp.py], env: [{name: WORLD, value: $(PET_NNODES)}]}",
    ),
    (
        "torch-distributed-with-cache",
        "initializer: {dataset: {storageUri: 'cache://sales/2025', secretRef: {name: s3}}}",
    ),
    ("torchtune-llama3.2-3b", "trainer: {command: [tune, run], args: ['model.lora_attn_modules=[k_proj]']}"),
    ("jax-distributed", "{suspend: true, trainer: {numNodes: 5}}"),
    ("xgboost-distributed", "trainer: {numNodes: 3, resourcesPerNode: {limits: {amd.com/gpu: 2}}}"),
    ("deepspeed-distributed", "trainer: {numNodes: 4, numProcPerNode: 8, image: 'mine:7', command: [mpirun, fit]}"),
    ("flux-distributed", "trainer: {numNodes: 2, command: [solve], args: [--steps, '10']}"),
];

#[test]
fn stock_runtimes_render_as_recorded() {
    for (name, spec) in CASES {
        let job = job_of(with(parse(spec), json!({"runtimeRef": {"name": name}})));
        // The chart decides the images' tags.
        let mut runtime = stock(name);
        let steps = &mut runtime.spec.template.as_mut().unwrap().spec.as_mut().unwrap().replicated_jobs;
        for pod in steps.iter_mut().filter_map(|step| step.template.spec.as_mut()?.template.spec.as_mut()) {
            pod.containers[0].image = Some("stock:1".into());
        }

        let rendering = render(&job, &runtime, &reporting());
        assert_eq!(rendering.findings, Findings::default(), "{name}");
        let mut documents = vec![json!(rendering.jobset)];
        for companion in &rendering.companions {
            let mut manifest = companion.manifest(&job);
            if let Some(data) = manifest.get_mut("data").and_then(|data| data.as_object_mut()) {
                data.retain(|file, _| file != "init.sh" && file != "entrypoint.sh");
            }
            documents.push(manifest);
        }
        let documents = documents.into_iter().map(|mut document| {
            document.sort_all_objects();
            yaml::to_string(&document).unwrap()
        });
        insta::with_settings!({omit_expression => true, prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!(name, documents.collect::<Vec<_>>().join("---\n"));
        });
    }
}

#[test]
fn stock_runtimes_are_valid_and_read_back_from_their_snapshots() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../manifests/runtimes")).unwrap();
    let names: Vec<_> = folder.map(|file| file.unwrap().path().file_stem().unwrap().to_owned()).collect();
    assert!(names.len() >= CASES.len());
    for name in names {
        let runtime = stock(name.to_str().unwrap());
        assert_eq!(check_runtime(&runtime), Findings::default(), "{name:?}");
        let saved = snapshot::config_map("job", &runtime).unwrap();
        assert_eq!(snapshot::read(saved.content["data"][snapshot::KEY].as_str().unwrap()), Ok(runtime));
    }
}

#[test]
fn snapshot_errors_are_bounded_and_quote_no_values() {
    let huge = runtime("{}", &[trainer(&format!("args: [{}]", "x".repeat(1 << 20)), "{}")]);
    assert!(matches!(snapshot::config_map("job", &huge), Err(snapshot::Error::TooLarge(_))));
    let error =
        snapshot::read("{kind: TrainingRuntime, spec: {mlPolicy: {numNodes: hunter2}}}").unwrap_err().to_string();
    assert!(error.contains("spec.mlPolicy.numNodes") && !error.contains("hunter2"), "{error}");
}
