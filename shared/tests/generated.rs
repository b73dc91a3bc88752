//! Files that are generated from this crate must not drift. `UPDATE_GENERATED=1` rewrites them.

use std::{fs, io, path::Path};

use trainyard_shared::{config, crd, yaml};

fn check(path: &str, wanted: &str) -> io::Result<()> {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(&file, wanted)?;
    }
    assert!(fs::read_to_string(&file)? == wanted, "{path} is out of date; run `make generate`");
    Ok(())
}

#[test]
fn crds_are_current() -> io::Result<()> {
    crd::all().iter().try_for_each(|crd| {
        let body = yaml::to_string(&crd.manifest).unwrap();
        let text = format!("# Generated from shared/src/api by `make generate`.\n{body}");
        check(&format!("manifests/crds/{}.yaml", crd.plural), &text)
    })
}

#[test]
fn api_reference_is_current() -> io::Result<()> {
    check("docs/api.md", &crd::reference())
}

#[test]
fn configuration_reference_is_current() -> io::Result<()> {
    const MARK: &str = "<!-- `make generate` writes the rest of this page from shared/src/config. -->\n";
    let (prose, _) = include_str!("../../docs/configuration.md").split_once(MARK).unwrap();
    check("docs/configuration.md", &format!("{prose}{MARK}{}", config::reference()))
}
