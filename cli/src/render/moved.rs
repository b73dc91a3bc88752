//! Fields that Kubeflow Trainer v2.0 and v2.1 had, and where they went.

const PATCHES: &str = "write it as a patch in spec.runtimePatches, under \
                       trainingRuntimeSpec.template.spec.replicatedJobs[].template.spec.template";
const METADATA: &str = "write it as a patch in spec.runtimePatches, under trainingRuntimeSpec.template.metadata";

/// The path, the release that last had it, and what to do.
const MOVED: [(&str, &str, &str); 6] = [
    ("spec.podSpecOverrides", "v2.0", PATCHES),
    ("spec.podTemplateOverrides", "v2.1", PATCHES),
    ("spec.labels", "v2.1", METADATA),
    ("spec.annotations", "v2.1", METADATA),
    (
        "spec.mlPolicy.torch.numProcPerNode",
        "v2.1",
        "set spec.trainer.numProcPerNode in the TrainJob, or leave it out for one process per GPU, or else per CPU",
    ),
    ("spec.mlPolicy.torch.elasticPolicy", "v2.1", "nothing replaces it, so remove it, and set mlPolicy.numNodes"),
];

/// What to say of an unknown field that an earlier release had.
pub fn field(path: &str) -> Option<String> {
    let (_, release, remedy) = MOVED.iter().find(|(moved, ..)| *moved == path)?;
    Some(format!("this field was dropped after Kubeflow Trainer {release}; {remedy}"))
}

/// What to say of a word in a field that now takes only numbers.
pub fn word(path: &str, word: &str) -> Option<String> {
    let was_allowed = path == "spec.trainer.numProcPerNode" && matches!(word, "auto" | "cpu" | "gpu");
    let remedy = "write a number, or leave it out for one process per GPU, or else per CPU";
    was_allowed.then(|| format!("{word} was dropped after Kubeflow Trainer v2.1; {remedy}"))
}
