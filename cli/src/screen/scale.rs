//! Where a value lies along an axis.

#[derive(Debug, Clone, Copy)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    pub is_logarithmic: bool,
}

impl Scale {
    /// `None` without a finite value.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let ends = values.into_iter().filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = ends.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))?;
        Some(Self { low, high, is_logarithmic: false })
    }

    /// It stays linear unless all values are above zero.
    #[must_use]
    pub fn logarithmic(self, is_wanted: bool) -> Self {
        Self { is_logarithmic: is_wanted && self.low > 0.0, ..self }
    }

    /// From 0 to 1, or `None` if all values are the same.
    pub fn share(&self, value: f64) -> Option<f64> {
        // Halving keeps the widest range from overflowing.
        let [low, high, value] =
            [self.low, self.high, value].map(|it| if self.is_logarithmic { it.ln() } else { it / 2.0 });
        Some((value - low) / (high - low)).filter(|share| share.is_finite())
    }

    pub fn middle(&self) -> f64 {
        if self.is_logarithmic { self.low.sqrt() * self.high.sqrt() } else { self.low / 2.0 + self.high / 2.0 }
    }
}
