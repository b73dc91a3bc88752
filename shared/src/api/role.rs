use std::collections::BTreeMap;

use crate::names::label::ANCESTOR;

/// What a replicated job does for the TrainJob.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Trainer,
    DatasetInitializer,
    ModelInitializer,
}

impl Role {
    /// From the labels of a Job or a Job template. Pods don't carry the label.
    pub fn of(labels: &BTreeMap<String, String>) -> Option<Self> {
        let label = labels.get(ANCESTOR)?;
        [Self::Trainer, Self::DatasetInitializer, Self::ModelInitializer].into_iter().find(|role| role.label() == label)
    }

    pub const fn label(self) -> &'static str {
        match self {
            Self::Trainer => "trainer",
            Self::DatasetInitializer => "dataset-initializer",
            Self::ModelInitializer => "model-initializer",
        }
    }

    /// The container that the job's settings go to.
    pub const fn container(self) -> &'static str {
        match self {
            Self::Trainer => "node",
            initializer => initializer.label(),
        }
    }
}
