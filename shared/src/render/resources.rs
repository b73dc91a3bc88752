//! What a container's resources say about its processes, and what a pod asks of the scheduler.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Container, PodSpec, ResourceRequirements};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::quantity::Amount;

pub type Amounts = BTreeMap<String, Amount>;
type Quantities = Option<BTreeMap<String, Quantity>>;

/// Resource by resource, and claim by claim.
pub fn merge(container: &mut Container, overrides: &ResourceRequirements) {
    let base = container.resources.get_or_insert_default();
    for (base, overrides) in [(&mut base.requests, &overrides.requests), (&mut base.limits, &overrides.limits)] {
        for (name, quantity) in overrides.iter().flatten() {
            base.get_or_insert_default().insert(name.clone(), quantity.clone());
        }
    }
    let Some(added) = overrides.claims.as_ref().filter(|claims| !claims.is_empty()) else { return };
    let last_place: BTreeMap<_, _> = added.iter().enumerate().map(|(place, claim)| (&claim.name, place)).collect();
    let last_of_each = added.iter().enumerate().filter(|(place, claim)| last_place[&claim.name] == *place);
    let claims = base.claims.get_or_insert_default();
    claims.retain(|old| !last_place.contains_key(&old.name));
    claims.extend(last_of_each.map(|(_, claim)| claim.clone()));
}

pub fn gpus(container: &Container) -> i64 {
    count(container, is_gpu)
}

pub fn cpus(container: &Container) -> i64 {
    count(container, |name| name == "cpu")
}

/// From the requests if they have any, else from the limits.
fn count(container: &Container, matches: fn(&str) -> bool) -> i64 {
    let largest = |quantities: &Quantities| {
        let matching = quantities.iter().flatten().filter(|(name, _)| matches(name));
        matching.map(|(_, quantity)| Amount::of(quantity).rounded_up()).max().filter(|count| *count > 0)
    };
    container.resources.as_ref().and_then(|it| largest(&it.requests).or_else(|| largest(&it.limits))).unwrap_or(0)
}

/// GPU sharing schemes also sell parts of a device, as in `nvidia.com/gpumem` and `volcano.sh/vgpu-cores`.
fn is_gpu(resource: &str) -> bool {
    let resource = resource.to_ascii_lowercase();
    let unit = resource.rsplit('/').next().unwrap_or_default();
    resource.contains("gpu") && !["mem", "core", "percent", "ratio", "tiles"].iter().any(|part| unit.contains(part))
}

/// As the scheduler counts: init containers run one at a time, beside the sidecars that started before them.
pub fn of_pod(pod: &PodSpec) -> Amounts {
    let mut running = Amounts::new();
    let mut peak = Amounts::new();
    for container in pod.init_containers.iter().flatten() {
        let mut own = requests(container.resources.as_ref());
        if container.restart_policy.as_deref() == Some("Always") {
            add(&mut running, own);
        } else {
            // What only the sidecars ask for is counted with the main containers.
            own.iter_mut()
                .for_each(|(name, amount)| *amount = *amount + running.get(name).copied().unwrap_or_default());
            raise(&mut peak, own);
        }
    }
    for container in &pod.containers {
        add(&mut running, requests(container.resources.as_ref()));
    }
    raise(&mut running, peak);
    if let Some(whole) = &pod.resources {
        for (name, limit) in amounts(&whole.limits) {
            running.entry(name).or_insert(limit);
        }
        running.extend(amounts(&whole.requests));
    }
    add(&mut running, amounts(&pod.overhead));
    running
}

/// The API server takes a limit without a request as both.
fn requests(resources: Option<&ResourceRequirements>) -> Amounts {
    resources.into_iter().flat_map(|it| amounts(&it.limits).chain(amounts(&it.requests))).collect()
}

fn amounts(quantities: &Quantities) -> impl Iterator<Item = (String, Amount)> {
    quantities.iter().flatten().map(|(name, quantity)| (name.clone(), Amount::of(quantity)))
}

pub fn add(total: &mut Amounts, more: impl IntoIterator<Item = (String, Amount)>) {
    for (name, amount) in more {
        total.entry(name).and_modify(|sum| *sum = *sum + amount).or_insert(amount);
    }
}

fn raise(peak: &mut Amounts, to: Amounts) {
    for (name, amount) in to {
        peak.entry(name).and_modify(|most| *most = amount.max(*most)).or_insert(amount);
    }
}
