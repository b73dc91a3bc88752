//! What a metric's name says about it.

const LOSSES: &[&str] = &["loss", "losses", "nll", "logloss", "mlogloss"];
const ERRORS: &[&str] =
    &["perplexity", "ppl", "error", "err", "mse", "rmse", "mae", "mape", "wer", "cer", "fid", "bpb"];
#[rustfmt::skip]
const SCORES: &[&str] = &[
    "accuracy", "accuracies", "acc", "f1", "auc", "auroc", "aucpr", "precision", "recall", "bleu", "rouge", "rougel",
    "rougelsum", "map", "iou", "miou", "dice", "ndcg", "mrr", "psnr", "ssim", "r2", "top1", "top5", "reward", "score",
    "match", "pearson", "spearmanr", "correlation",
];
/// A word that makes a loss or a score into something else, as in `loss_scale` and `reward_std`.
const ABOUT_ANOTHER: &[&str] = &["scale", "std", "var", "variance", "weight", "coef"];
#[rustfmt::skip]
const TIMINGS: &[&str] = &[
    "lr", "runtime", "time", "duration", "elapsed", "eta", "second", "seconds", "sec", "ms", "throughput",
];
#[rustfmt::skip]
const COUNTED: &[&str] = &[
    "step", "steps", "epoch", "epochs", "iter", "iters", "iteration", "iterations", "batch", "batches", "idx", "round",
    "tokens", "samples", "seen", "flos", "attempt", "rank", "timestamp",
];
/// With these a step is a limit or a length, and not the present one.
const NOT_THE_PRESENT: &[&str] = &["total", "max", "num", "warmup", "remaining", "accumulation", "skipped", "per"];
/// What else may come before `_step` or `_epoch` in a counter's name.
#[rustfmt::skip]
const WHOSE_STEP: &[&str] = &[
    "global", "current", "cur", "last", "local", "micro", "train", "training", "trainer", "eval", "val", "test", "opt",
    "optim", "optimizer", "grad", "gradient", "update", "env",
];

/// In the order in which people look at them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Loss,
    /// How good the model is, such as an accuracy or an error rate.
    Quality,
    Other,
    /// The learning rate, runtimes and speeds.
    Pace,
    /// Steps, epochs and totals.
    Counter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Better {
    Lower,
    Higher,
}

impl Role {
    pub fn of(name: &str) -> Self {
        let words = Words::of(name);
        match Better::of(name) {
            Some(_) if words.has(LOSSES) => Self::Loss,
            Some(_) => Self::Quality,
            None if words.has(TIMINGS) || words.has(&["per"]) || words.has(&["learning"]) => Self::Pace,
            None if words.ends_with(COUNTED) && !is_measured_each_step(name) => Self::Counter,
            None => Self::Other,
        }
    }

    /// Lowest first. The training loss leads the other losses.
    pub fn rank(name: &str) -> (Self, bool) {
        let is_plain = |word: &String| ["train", "training", "loss"].contains(&word.as_str());
        (Self::of(name), !Words::of(name).0.iter().all(is_plain))
    }
}

impl Better {
    /// `None` where the name doesn't tell.
    pub fn of(name: &str) -> Option<Self> {
        let words = Words::of(name);
        if words.has(ABOUT_ANOTHER) || words.has(TIMINGS) {
            None
        } else if words.has(LOSSES) || words.has(ERRORS) {
            Some(Self::Lower)
        } else {
            words.has(SCORES).then_some(Self::Higher)
        }
    }
}

/// Lightning logs `kl` as `kl_step` and `kl_epoch`.
fn is_measured_each_step(name: &str) -> bool {
    let measure = name.strip_suffix("_step").or_else(|| name.strip_suffix("_epoch")).map(Words::of);
    measure.is_some_and(|words| !words.ends_with(WHOSE_STEP) && !words.ends_with(NOT_THE_PRESENT))
}

/// For a metric that may be the present step: how well, lowest first. A plain `step` may begin again each epoch.
pub fn step_rank(name: &str) -> Option<u8> {
    let words = Words::of(name);
    let is_a_step = words.ends_with(&["step", "steps", "iter", "iteration"]) && !words.has(NOT_THE_PRESENT);
    let rank = if words.has(&["global", "current"]) { 0 } else { words.0.len().min(2) as u8 };
    (is_a_step && Role::of(name) == Role::Counter).then_some(rank)
}

/// A name's words in lower case: `eval/topAcc_1` has eval, top, acc and 1.
pub(super) struct Words(pub Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let (mut spaced, mut lower_case_run) = (String::new(), 0);
        for c in name.chars() {
            // One small letter is no word: mAP and mIoU stay whole.
            if lower_case_run > 1 && c.is_uppercase() {
                spaced.push(' ');
            }
            spaced.extend(if c.is_alphanumeric() { c } else { ' ' }.to_lowercase());
            lower_case_run = if c.is_lowercase() { lower_case_run + 1 } else { 0 };
        }
        Self(spaced.split_whitespace().map(String::from).collect())
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.0.iter().any(|word| is_among(word, wanted))
    }

    pub fn ends_with(&self, wanted: &[&str]) -> bool {
        self.0.last().is_some_and(|word| is_among(word, wanted))
    }
}

/// `rouge2` counts as `rouge`.
fn is_among(word: &str, wanted: &[&str]) -> bool {
    wanted.contains(&word) || wanted.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit()))
}
