//! Reads `-f` as kubectl does.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use serde_json::Value;
use trainyard_shared::yaml;

pub struct Document {
    pub file: String,
    /// An object with a `kind`.
    pub body: Value,
}

pub struct Files {
    pub documents: Vec<Document>,
    /// The names of those that hold no object.
    pub empty: Vec<String>,
}

pub fn read(paths: &[PathBuf]) -> anyhow::Result<Files> {
    let (mut documents, mut empty) = (Vec::new(), Vec::new());
    for path in paths {
        for path in manifests_at(path).with_context(|| path.display().to_string())? {
            let file = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
            let bodies = bytes(&path).map_err(anyhow::Error::from).and_then(|bytes| objects(&bytes));
            let bodies = bodies.context(file.clone())?;
            empty.extend(bodies.is_empty().then(|| file.clone()));
            documents.extend(bodies.into_iter().map(|body| Document { file: file.clone(), body }));
        }
    }
    Ok(Files { documents, empty })
}

fn manifests_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if path == Path::new("-") || !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files: Vec<_> = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    files.retain(|file| {
        file.is_file() && file.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
    });
    files.sort();
    Ok(files)
}

fn bytes(path: &Path) -> io::Result<Vec<u8>> {
    if path != Path::new("-") {
        return fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

fn objects(bytes: &[u8]) -> anyhow::Result<Vec<Value>> {
    let mut objects = Vec::new();
    for (index, document) in yaml::documents(bytes)?.into_iter().enumerate() {
        unpack(document, &mut objects).with_context(|| format!("document {}", index + 1))?;
    }
    Ok(objects)
}

/// Opens a `List`, a `TrainJobList` and the like, and a bare array, as `jq .items` prints one.
fn unpack(mut value: Value, objects: &mut Vec<Value>) -> anyhow::Result<()> {
    let items = match value["kind"].as_str() {
        None if value.is_array() => value,
        None => bail!("not a Kubernetes object, as it has no kind"),
        Some(_) if value.get("items").is_some() => value["items"].take(),
        Some(_) => {
            objects.push(value);
            return Ok(());
        }
    };
    match items {
        Value::Array(items) => items.into_iter().try_for_each(|item| unpack(item, objects)),
        Value::Null => Ok(()),
        _ => bail!("items: expected a list"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_every_form_are_opened() {
        let text = "kind: A\n---\nkind: List\nitems: [{kind: B}, {kind: CList, items: [{kind: C}]}]\n---\n- kind: D\n";
        let kinds: Vec<_> = objects(text.as_bytes()).unwrap().iter().map(|object| object["kind"].clone()).collect();
        assert_eq!(kinds, ["A", "B", "C", "D"]);
    }

    #[test]
    fn a_document_without_a_kind_is_named() {
        for text in ["kind: A\n---\nspec: {}", "kind: A\n---\njust words"] {
            assert!(format!("{:#}", objects(text.as_bytes()).unwrap_err()).starts_with("document 2: not a Kubernetes"));
        }
    }
}
