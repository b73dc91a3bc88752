"""No field of a pod is lost between a runtime and its JobSet."""

from harness import build, jobs, project, wait


def populated(schema):
    """A value with every field that the schema has."""
    if schema.get("x-kubernetes-int-or-string"):
        return "7"
    match schema["type"]:
        case "object" if "additionalProperties" in schema:
            return {"key": populated(schema["additionalProperties"])}
        case "object":
            return {name: populated(field) for name, field in schema.get("properties", {}).items()}
        case "array":
            return [populated(schema["items"])]
        case kind:
            return {"string": "text", "integer": 7, "boolean": True}[kind]


def pod_schema():
    schema = project.crds("jobset")[0]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    for name in ["spec", "replicatedJobs", "template", "spec", "template", "spec"]:
        schema = schema.get("items", schema)["properties"][name]
    return schema


def test_a_pod_with_every_field_survives_a_patch_and_the_snapshot(kube, controller):
    pod = populated(pod_schema())
    kube.create(build.runtime(jobs=[build.replicated_job("node", None, **pod)]))
    kube.create(build.job(runtimePatches=[build.pod_patch(serviceAccountName="patched")]))
    wanted = pod | {"serviceAccountName": "patched"}
    first = kube.wait_for("JobSet", "job")
    assert jobs.pod_spec(first) == wanted

    kube.patch("TrainingRuntime", "runtime", {"spec": build.runtime()["spec"]})
    kube.delete("JobSet", "job")
    second = wait.until(lambda: kube.find("JobSet", "job"), "a new JobSet")
    assert second["metadata"]["uid"] != first["metadata"]["uid"]
    assert jobs.pod_spec(second) == wanted
