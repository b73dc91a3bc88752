//! Every job's row, and when it last changed, so that a page gets only what is new to it.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::Serialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{row::Row, target};
use crate::job::Job;

/// A page that has missed more than these starts anew.
const MOST_REMOVALS: usize = 4096;

#[derive(Default)]
pub struct Table {
    /// Tells this run's cursors from those of an earlier run on the same port.
    run: String,
    /// Counts the changes.
    version: u64,
    /// By UID.
    entries: HashMap<String, Entry>,
    /// Versions and UIDs, oldest first.
    removals: VecDeque<(u64, String)>,
    /// The version of the newest removal that was forgotten.
    forgotten: u64,
}

struct Entry {
    version: u64,
    job: Job,
    row: Box<RawValue>,
}

#[derive(Serialize)]
pub struct Changes<'a> {
    cursor: String,
    /// Whether `jobs` is all that there is.
    reset: bool,
    jobs: Vec<&'a RawValue>,
    removed: Vec<&'a str>,
}

fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}

impl Table {
    pub fn new(run: String) -> Self {
        Self { run, ..Self::default() }
    }

    pub fn job(&self, uid: &str) -> Option<&Job> {
        self.entries.get(uid).map(|entry| &entry.job)
    }

    pub fn replace_all(&mut self, objects: &[Value]) {
        let present: HashSet<_> = objects.iter().map(uid).collect();
        let gone: Vec<_> = self.entries.keys().filter(|uid| !present.contains(uid.as_str())).cloned().collect();
        gone.iter().for_each(|uid| self.remove_uid(uid));
        objects.iter().for_each(|object| self.put(object));
    }

    pub fn put(&mut self, object: &Value) {
        let Ok(job) = target::read(object) else { return };
        let Ok(row) = to_raw_value(&Row::of(&job, object).shortened()) else { return };
        let version = match self.entries.get(&job.uid) {
            Some(entry) if entry.row.get() == row.get() => entry.version,
            _ => self.next_version(),
        };
        self.entries.insert(job.uid.clone(), Entry { version, job, row });
    }

    pub fn remove(&mut self, object: &Value) {
        self.remove_uid(uid(object));
    }

    fn remove_uid(&mut self, uid: &str) {
        self.entries.remove(uid);
        let version = self.next_version();
        self.removals.push_back((version, uid.into()));
        if self.removals.len() > MOST_REMOVALS
            && let Some((oldest, _)) = self.removals.pop_front()
        {
            self.forgotten = oldest;
        }
    }

    fn next_version(&mut self) -> u64 {
        self.version += 1;
        self.version
    }

    pub fn since(&self, cursor: &str) -> Changes<'_> {
        let seen = cursor.split_once('.').filter(|(run, _)| *run == self.run).and_then(|(_, seen)| seen.parse().ok());
        let seen = seen.filter(|seen| (self.forgotten..=self.version).contains(seen));
        let changed = self.entries.values().filter(|entry| seen.is_none_or(|seen| entry.version > seen));
        let removed = self.removals.iter().rev().take_while(|(version, _)| seen.is_some_and(|seen| *version > seen));
        Changes {
            cursor: format!("{}.{}", self.run, self.version),
            reset: seen.is_none(),
            jobs: changed.map(|entry| &*entry.row).collect(),
            removed: removed.map(|(_, uid)| uid.as_str()).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(uid: &str, phase: &str) -> Value {
        json!({"metadata": {"name": uid, "uid": uid}, "status": {"phase": phase}})
    }

    #[test]
    fn a_new_list_costs_a_page_only_the_differences() {
        let mut table = Table::new("run".into());
        table.replace_all(&[object("same", "Running"), object("ends", "Running"), object("goes", "Running")]);
        let cursor = table.since("").cursor;
        table.replace_all(&[object("same", "Running"), object("ends", "Complete")]);
        let changes = json!(table.since(&cursor));
        assert_eq!((&changes["reset"], &changes["removed"]), (&json!(false), &json!(["goes"])));
        assert_eq!((&changes["jobs"][0]["name"], &changes["jobs"][1]), (&json!("ends"), &Value::Null));
    }

    #[test]
    fn a_cursor_that_is_too_old_or_not_ours_gets_everything() {
        let mut table = Table::new("run".into());
        table.put(&object("stays", "Running"));
        let old = table.since("").cursor;
        (0..=MOST_REMOVALS).for_each(|number| table.remove_uid(&number.to_string()));
        for cursor in [&old, "", "earlier.100", "run.999999", "run.-1"] {
            let changes = table.since(cursor);
            assert_eq!((changes.reset, changes.jobs.len(), changes.removed.len()), (true, 1, 0), "{cursor}");
        }
    }

    #[test]
    fn a_job_with_an_unreadable_status_keeps_its_row() {
        let mut table = Table::default();
        table.put(&json!({"metadata": {"name": "odd", "uid": "u"}, "status": {"conditions": 7}}));
        assert_eq!(table.job("u").unwrap().phase_name, "Unknown");
    }
}
