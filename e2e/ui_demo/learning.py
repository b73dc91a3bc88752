"""Made-up learning curves. They follow the job's `--lr` and `--batch-size`, so that runs are worth comparing."""

import math
import random
from itertools import pairwise

from ui_demo.story import Story

FAST_SECONDS = 60
WARM_UP = 0.04
EVALUATION_SECONDS = 5


def flag(arguments: list[str], name: str, default: float) -> float:
    """The last `--name=value` or `--name value`, if it is a positive number."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    values = [value for word, value in pairwise(words) if word == name]
    try:
        value = float(values[-1])
    except (IndexError, ValueError):
        return default
    return value if 1e-12 < value < 1e12 else default


class Learning:
    """Times are seconds of training, which a restart takes back to the last checkpoint."""

    def __init__(self, story: Story, arguments: list[str]) -> None:
        self._story, self._model = story, story.model
        self._rate = flag(arguments, "--lr", story.model.best_rate)
        self._noise = 0.2 / math.sqrt(max(flag(arguments, "--batch-size", 64), 1))
        self._random = random.Random(story.name)
        self._evaluation: dict[str, float] = {}

    def done(self, second: int) -> float:
        """The part of the run, from 0 to 1."""
        fast = self._story.fast_forward
        if second <= FAST_SECONDS:
            return min(fast * second / FAST_SECONDS, 1)
        return min(fast + (1 - fast) * (second - FAST_SECONDS) / (self._story.hours * 3600), 1)

    def seconds_left(self, second: int) -> int:
        fast = self._story.fast_forward
        whole = FAST_SECONDS / fast if fast >= 1 else FAST_SECONDS + self._story.hours * 3600
        return max(round(whole - second), 0)

    def metrics(self, second: int, has_diverged: bool) -> dict[str, float]:
        done = self.done(second)
        trend, surge = self._trend(done), self._surge(second)
        numbers = {
            "loss": math.nan if has_diverged else trend * (1 + surge) * self._jitter(1),
            "grad_norm": math.inf if has_diverged else (0.4 + 2 / (1 + 30 * done)) * (1 + 12 * surge) * self._jitter(5),
            "learning_rate": self._rate * min(done / WARM_UP, 0.55 + 0.45 * math.cos(math.pi * done)),
        }
        if second % EVALUATION_SECONDS == 0 and not has_diverged:
            self._evaluate(trend, done)
        step = round(done * self._model.steps)
        if self._model.uses_transformers:
            counters = {"current_step": step, "total_steps": self._model.steps, "current_epoch": round(3 * done, 2)}
        else:
            counters = {"samples_per_second": round(2400 * self._jitter(0.6)), "step": step}
        return {name: float(f"{value:.4g}") for name, value in (numbers | self._evaluation).items()} | counters

    def _trend(self, done: float) -> float:
        """A low rate learns slowly. A high one starts fast, and ends worse."""
        decades_off = math.log10(self._rate / self._model.best_rate)
        floor = self._model.best_loss * (1 + 0.3 * max(decades_off, 0) ** 2)
        speed = 25 * 3**decades_off
        return floor + (self._model.first_loss - floor) / math.pow(1 + speed * done, 1.1)

    def _surge(self, second: int) -> float:
        spike = self._story.spike
        return 0 if spike is None or second < spike else 1.6 * math.exp((spike - second) / 1.5)

    def _evaluate(self, trend: float, done: float) -> None:
        """The model overfits toward its end, so the best value isn't the last."""
        loss = trend * (1.04 + 0.5 * max(done - 0.6, 0) ** 2) * self._jitter(0.2)
        self._evaluation = {"eval_loss": loss}
        if self._model.score:
            learned = (self._model.first_loss - loss) / (self._model.first_loss - self._model.best_loss)
            self._evaluation[self._model.score] = max(0.86 * learned, 0)

    def _jitter(self, scale: float) -> float:
        return self._random.lognormvariate(0, scale * self._noise)
