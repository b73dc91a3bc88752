//! The ways in which a report may be changed on its way in.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repair {
    Fraction,
    NotFinite,
    NotText,
    LongText,
    EmptyMetric,
    SurplusMetrics,
    Time,
    MetricsShed,
}

impl Repair {
    pub const ALL: [Self; 8] = [
        Self::Fraction,
        Self::NotFinite,
        Self::NotText,
        Self::LongText,
        Self::EmptyMetric,
        Self::SurplusMetrics,
        Self::Time,
        Self::MetricsShed,
    ];

    /// Its label in metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fraction => "fraction",
            Self::NotFinite => "not_finite",
            Self::NotText => "not_text",
            Self::LongText => "long_text",
            Self::EmptyMetric => "empty_metric",
            Self::SurplusMetrics => "surplus_metrics",
            Self::Time => "time",
            Self::MetricsShed => "metrics_shed",
        }
    }

    /// For a `Warning` header, so it has no quotes and none of the report's text.
    pub fn warning(self) -> &'static str {
        match self {
            Self::Fraction => "progressPercentage or estimatedRemainingSeconds was rounded down to a whole number",
            Self::NotFinite => "NaN or Infinity became a string in metrics, and was left out elsewhere",
            Self::NotText => "metrics: a number or boolean became a string",
            Self::LongText => "metrics: a name or value was cut to 64 characters",
            Self::EmptyMetric => "metrics: an entry without a usable name or value was dropped",
            Self::SurplusMetrics => "metrics: entries after the first 256 were dropped",
            Self::Time => "lastUpdatedTime was missing or not RFC 3339 with an offset, and is the time of receipt",
            Self::MetricsShed => "metrics were dropped, because the gateway holds too many bytes of reports",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Repairs(u8);

impl Repairs {
    pub fn add(&mut self, repair: Repair) {
        self.0 |= Self::from(repair).0;
    }

    pub fn iter(self) -> impl Iterator<Item = Repair> {
        Repair::ALL.into_iter().filter(move |repair| self.0 & Self::from(*repair).0 != 0)
    }
}

impl From<Repair> for Repairs {
    fn from(repair: Repair) -> Self {
        Self(1 << repair as u8)
    }
}
