"""Every finished run, kept under its fingerprint, so that a study does only what is new."""

import contextlib
import itertools
import secrets
from pathlib import Path
from time import monotonic

from islands.record import files, packing
from islands.study.fingerprint import Fingerprint
from islands.study.trial import Record, Runner, Trial

SAVE_EVERY = 1.0  # Seconds of work that a kill may lose.


class Cache:
    """With no `path`, it keeps nothing. Failed runs are never kept, since the cause may have gone by the next time."""

    def __init__(self, path: Path | None, runner: Runner, seeds: list[int]) -> None:
        self.path = path
        self._cases = [Fingerprint((c.fun, c.bounds, c.sign, sorted(c.settings.items()))) for c in runner.cases if path]
        self._settings = [Fingerprint(sorted(setting.keywords.items())) for setting in runner.settings if path]
        crossed = itertools.product(seeds, range(len(runner.cases)), range(len(runner.settings)))
        self.trials = [Trial(case, setting, seed) for seed, case, setting in crossed]
        """A seed at a time, so that a study that is cut short is still balanced."""
        self._unsaved: dict[str, Record] = {}
        self._saved_at = monotonic()

    def recall(self) -> dict[Trial, Record]:
        """The runs that need not be done again. Those in a damaged file do."""
        if not self.path:
            return {}
        keys = {trial: self._key(trial) for trial in self.trials}
        wanted, found = set(keys.values()), {}
        named = {pair for made in (*self._cases, *self._settings) for pair in made.files.items()}
        for path in self.path.glob("*.bin"):
            with contextlib.suppress(packing.Damaged):
                for key, record in packing.unpack(path.read_bytes()).items():
                    if key in wanted and record["inputs"].items() <= named:
                        found[key] = record
        return {trial: found[key] for trial, key in keys.items() if key in found}

    def add(self, trial: Trial, record: Record) -> None:
        if self.path and "failure" not in record["summary"]:
            inputs = self._cases[trial.case].inputs() | self._settings[trial.setting].inputs()
            self._unsaved[self._key(trial)] = record | {"inputs": inputs}
            if max(monotonic() - self._saved_at, 4 * record["seconds"]) > SAVE_EVERY:
                self.save()

    def save(self) -> None:
        if self.path and self._unsaved:
            self.path.mkdir(exist_ok=True)
            with files.atomic(self.path / f"{secrets.token_hex(8)}.bin") as file:
                file.write(packing.pack(self._unsaved))
        self._unsaved, self._saved_at = {}, monotonic()

    def _key(self, trial: Trial) -> str:
        return f"{self._cases[trial.case].digest}-{self._settings[trial.setting].digest}-{trial.seed}"
