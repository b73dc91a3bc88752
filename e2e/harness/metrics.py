"""Reads the Prometheus text format."""

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample


class Metrics:
    def __init__(self, text: str) -> None:
        self.text = text
        self._samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def series(self, metric: str, /, **labels: str) -> list[Sample]:
        return [s for s in self._samples if s.name == metric and labels.items() <= s.labels.items()]

    def total(self, metric: str, /, **labels: str) -> float:
        """The sum over the series that have these labels: 0 when there is none."""
        return sum(sample.value for sample in self.series(metric, **labels))
