//! How many nodes a job asks for, and what each has.

use std::collections::BTreeMap;

use clap::value_parser;
use k8s_openapi::{api::core::v1::ResourceRequirements, apimachinery::pkg::api::resource::Quantity};
use trainyard_shared::{api::Trainer, quantity::Amount};

#[derive(clap::Args)]
#[command(next_help_heading = "Hardware")]
pub struct Hardware {
    /// How many pods train
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(i32).range(1..))]
    nodes: Option<i32>,
    /// NVIDIA GPUs for each
    #[arg(long, value_name = "COUNT")]
    gpus: Option<u16>,
    /// CPUs for each, such as 4 or 500m
    #[arg(long, visible_alias = "cpus", value_name = "AMOUNT", value_parser = amount)]
    cpu: Option<Quantity>,
    /// Memory for each, such as 16Gi
    #[arg(long, value_name = "AMOUNT", value_parser = memory)]
    memory: Option<Quantity>,
    /// Any other resource for each, such as amd.com/gpu=8
    #[arg(long = "resource", value_name = "NAME=AMOUNT", value_parser = resource)]
    resources: Vec<(String, Quantity)>,
    /// Processes in each, for torchrun or mpirun
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(i32).range(1..))]
    procs_per_node: Option<i32>,
}

fn amount(text: &str) -> Result<Quantity, &'static str> {
    let amount = Amount::parse(text).filter(|amount| *amount >= Amount::ZERO && amount.rounded_up() < 1 << 50);
    let thousandths = amount.ok_or("write an amount such as 4, 500m or 16Gi")?.times(1000).rounded_up();
    Ok(Quantity(canonical(thousandths, text.ends_with('i'))))
}

/// As Kubernetes would write it. Kueue's updates rewrite `0.5` as `500m`, which an immutable field refuses.
fn canonical(thousandths: i64, wants_binary: bool) -> String {
    let (mut number, base, suffixes) = match thousandths {
        0 => return "0".into(),
        _ if wants_binary && thousandths % 1_024_000 == 0 => {
            (thousandths / 1000, 1024, &["", "Ki", "Mi", "Gi", "Ti"][..])
        }
        _ => (thousandths, 1000, &["m", "", "k", "M", "G", "T", "P"][..]),
    };
    let mut place = 0;
    while number % base == 0 && place + 1 < suffixes.len() {
        (number, place) = (number / base, place + 1);
    }
    format!("{number}{}", suffixes[place])
}

/// `16` is bytes and `512m` less than one, and a pod with such a limit never starts.
fn memory(text: &str) -> Result<Quantity, &'static str> {
    let quantity = amount(text)?;
    let is_meant = Amount::of(&quantity).rounded_up() >= 1_000_000;
    if is_meant { Ok(quantity) } else { Err("that is less than a megabyte; write a unit, as in 512Mi or 16Gi") }
}

fn resource(text: &str) -> Result<(String, Quantity), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write NAME=AMOUNT")?;
    Ok((name.into(), amount(value)?))
}

impl Hardware {
    pub fn trainer(&self) -> Trainer {
        let gpus = self.gpus.map(|count| Quantity(canonical(i64::from(count) * 1000, false)));
        let named = [("nvidia.com/gpu", gpus), ("cpu", self.cpu.clone()), ("memory", self.memory.clone())];
        let named = named.into_iter().filter_map(|(name, amount)| Some((name.to_owned(), amount?)));
        let amounts: BTreeMap<_, _> = named.chain(self.resources.clone()).collect();
        // Both, because the runtime's own request or limit would otherwise stay and might conflict.
        let resources =
            ResourceRequirements { requests: Some(amounts.clone()), limits: Some(amounts.clone()), claims: None };
        Trainer {
            num_nodes: self.nodes,
            num_proc_per_node: self.procs_per_node,
            resources_per_node: (!amounts.is_empty()).then_some(resources),
            ..Trainer::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_written_as_kubernetes_does() {
        let typed = ["0.5", "2000m", "1.5Gi", "1024Mi", "16G", "0.1Gi", "4e3", "0Gi"];
        let wanted = ["500m", "2", "1536Mi", "1Gi", "16G", "107374182400m", "4k", "0"];
        assert_eq!(typed.map(|text| amount(text).unwrap().0), wanted);
        assert!(["-1", "16GB", "", "9e99"].iter().all(|bad| amount(bad).is_err()));
    }
}
