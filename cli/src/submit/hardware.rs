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
    let is_valid = Amount::parse(text).is_some_and(|amount| amount >= Amount::ZERO);
    if is_valid { Ok(Quantity(text.into())) } else { Err("write an amount such as 4, 500m or 16Gi") }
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
        let gpus = self.gpus.map(|count| Quantity(count.to_string()));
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
