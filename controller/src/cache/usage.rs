//! The index of the jobs that refer to each runtime.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use trainyard_shared::object::Key;

#[derive(Default)]
pub struct Usage(Mutex<HashMap<Key, HashSet<Key>>>);

impl Usage {
    /// Whether it is the runtime's first job.
    pub fn add(&self, runtime: &Key, job: &Key) -> bool {
        let mut usage = self.0.lock();
        let jobs = usage.entry(runtime.clone()).or_default();
        jobs.insert(job.clone()) && jobs.len() == 1
    }

    /// Whether it was the runtime's last job.
    pub fn remove(&self, runtime: &Key, job: &Key) -> bool {
        let mut usage = self.0.lock();
        let is_last = usage.get_mut(runtime).is_some_and(|jobs| jobs.remove(job) && jobs.is_empty());
        is_last && usage.remove(runtime).is_some()
    }

    pub fn is_used(&self, runtime: &Key) -> bool {
        self.0.lock().contains_key(runtime)
    }

    pub fn jobs(&self, runtime: &Key) -> Vec<Key> {
        self.0.lock().get(runtime).into_iter().flatten().cloned().collect()
    }
}
