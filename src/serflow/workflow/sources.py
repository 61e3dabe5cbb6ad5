"""The first step of planning: find or obtain the raw files, and read the labels."""

import functools
import os
import pkgutil
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock

from serflow.corpora import CORPORA
from serflow.corpora.combined import combine, restrict
from serflow.errors import SerflowError
from serflow.files import read_json, write_json, write_table
from serflow.labels import Corpus, emotions_of, kept
from serflow.noises import NOISE_SETS
from serflow.settings.data import CorpusSettings, NoiseSettings
from serflow.sources import Source
from serflow.sources.download import fetch
from serflow.sources.manifest import AUDIO_SUFFIXES, Manifest, RawFile, locate, printable, scan
from serflow.splits.folds import TEST, TRAIN
from serflow.store.digests import code_digest, digest
from serflow.workflow.config import Experiment
from serflow.workflow.model_specs import saved_card


@dataclass(frozen=True)
class LabelledCorpus:
    name: str
    root: Path
    labels: str
    """The table's path under the results."""
    size: int
    emotions: list[str]
    speakers: list[str]
    units: dict[str, int]
    """How many values each column has that can be a unit."""
    multilabel: bool
    original: list[float] | None
    synthetic: bool
    overview: str
    """What was found, for the user to check before anything is trained."""


class Sources:
    """Scans each source once, however many experiments use it."""

    def __init__(self, data: Path, results: Path) -> None:
        self._data = data
        self._results = results
        self._manifests: dict[Path, Manifest] = {}

    def corpus(self, experiment: Experiment) -> LabelledCorpus:
        """Its corpora as one, over the emotions that they share with each other and with its saved models."""
        parts = [self._read(settings) for settings in [*experiment.corpus, *(experiment.test_corpus or [])]]
        cards = [card for card in map(saved_card, experiment.models) if card]
        emotions = sorted(set(parts[0].emotions).intersection(*(card.emotions for card in cards)))
        if len(parts) == 1 and emotions == parts[0].emotions:
            return parts[0]
        root = Path(os.path.commonpath([part.root for part in parts]))
        places, names = [str(part.root.relative_to(root)) for part in parts], [part.name for part in parts]
        names = [f"{name}{index + 1}" if names.count(name) > 1 else name for index, name in enumerate(names)]
        trained = len(experiment.corpus) if experiment.test_corpus else None

        def joined() -> tuple[Corpus, object]:
            corpora = {}
            for index, (name, part) in enumerate(zip(names, parts, strict=True)):
                table = pd.read_parquet(self._results / part.labels)
                table["path"] = table["path"].map(functools.partial(os.path.join, places[index]), na_action="ignore")
                table["labels"] = table["labels"].map(list)
                if trained:
                    table["split"] = TRAIN if index < trained else TEST
                corpora[name] = Corpus(table, part.multilabel)
            whole = combine(corpora) if len(parts) > 1 else corpora[names[0]]
            return restrict(whole, emotions), [part.labels for part in parts]

        name, key = (
            "+".join(names),
            digest([part.labels for part in parts], places, emotions, trained, code_digest(__name__)),
        )
        return self._stored(name, key, root, any(part.synthetic for part in parts), joined, tested_apart=bool(trained))

    def _read(self, settings: CorpusSettings) -> LabelledCorpus:
        source = CORPORA[settings.format]
        if source.scan and settings.path:
            manifest = pkgutil.resolve_name(source.scan)(Path(settings.path).expanduser().absolute(), settings)
        else:
            manifest = self._manifest(settings.format, source, settings.path)
        key = digest(manifest.files, settings.model_dump(exclude={"path"}), code_digest(source.read, __name__))

        def read() -> tuple[Corpus, object]:
            corpus = pkgutil.resolve_name(source.read)(manifest, settings)
            used = set(kept(corpus.table)["path"])
            return corpus, [file for file in manifest.files if file.name in used]

        return self._stored(settings.format, key, manifest.root, bool(source.generate), read)

    def _stored(
        self,
        name: str,
        key: str,
        root: Path,
        synthetic: bool,
        read: Callable[[], tuple[Corpus, object]],
        *,
        tested_apart: bool = False,
    ) -> LabelledCorpus:
        """`read` gives the corpus, and what stands for the state of its audio."""
        summary = self._results / "store" / "labels" / f"{name}-{key}.json"
        if not (summary.exists() and (self._results / read_json(summary)["labels"]).exists()):
            write_json(summary, self._store_labels(*read(), root, name, tested_apart))
        return LabelledCorpus(name=name, root=root, synthetic=synthetic, **read_json(summary))

    def noises(self, settings: NoiseSettings) -> tuple[Path, dict[str, RawFile]]:
        source = NOISE_SETS[settings.format]
        manifest = self._manifest(settings.format, source, settings.path)
        found = pkgutil.resolve_name(source.read)(manifest)
        if not found:
            raise SerflowError(f"{manifest.root} holds no {settings.format} noise, as audio or as .mat.")
        if absent := sorted(set(settings.kinds or ()) - set(found)):
            raise SerflowError(f"noise.kinds names {', '.join(absent)}, but {manifest.root} has {', '.join(found)}.")
        return manifest.root, {name: found[name] for name in sorted(settings.kinds or found)}

    def _store_labels(
        self, corpus: Corpus, audio: object, root: Path, name: str, tested_apart: bool
    ) -> dict[str, object]:
        usable = kept(corpus.table)
        emotions = emotions_of(usable)
        if len(emotions) < 2:
            raise SerflowError(
                f"{root} gives {len(usable)} {name} utterances with {len(emotions)} emotions, and at "
                f"least two emotions are needed. Dropped: {corpus.table['dropped'].value_counts().to_dict()}"
            )
        # By content, so that a change which leaves the labels and their audio alone reruns nothing.
        rows = pd.util.hash_pandas_object(corpus.table.astype(str), index=False).tolist()
        key = digest(list(corpus.table), rows, audio)
        labels = f"store/labels/{name}-{key}.parquet"
        if not (self._results / labels).exists():
            write_table(self._results / labels, corpus.table)
        # A test corpus need not name what the training corpora are divided by.
        divided = usable[usable["split"] != TEST] if tested_apart else usable
        complete = divided.select_dtypes("str").dropna(axis="columns").drop(columns="path", errors="ignore")
        groups = {"units": complete.nunique().to_dict(), "speakers": sorted(set(complete.get("speaker", [])))}
        facts = {"multilabel": corpus.multilabel, "original": corpus.original, "overview": " ".join(corpus.remarks)}
        return {"labels": labels, "size": len(usable), "emotions": emotions, **groups, **facts}

    def _manifest(self, name: str, source: Source, path: str | None) -> Manifest:
        location = Path(path).expanduser().absolute() if path else self._obtain(name, source)
        if location not in self._manifests:
            self._manifests[location] = scan(location)
            audio = (file.name for file in self._manifests[location].files if file.suffix in AUDIO_SUFFIXES)
            if garbled := next((name for name in audio if printable(name) != name), None):
                raise SerflowError(
                    f"The name {printable(location / garbled)} is not UTF-8. Convert the names, as with "
                    "`convmv -r -f cp949 -t utf-8`, or use the archive that they came in without unpacking it."
                )
        return self._manifests[location]

    def _obtain(self, name: str, source: Source) -> Path:
        if source.generate:
            return self._generate(name, source.generate)
        if found := locate(self._data, name):
            return found
        if not source.download:
            raise SerflowError(f"There is no {name} folder or archive under {self._data}. {source.how_to_get}")
        fetch(pkgutil.resolve_name(source.download), self._data / name)
        return self._data / name

    def _generate(self, name: str, generator: str) -> Path:
        folder = self._results / "store" / "synthetic" / f"{name}-{code_digest(generator)}"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.parent / ".lock"):
                if not folder.exists():
                    print(f"Generating {name}", file=sys.stderr)
                    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
                        pkgutil.resolve_name(generator)(Path(draft) / name)
                        shutil.move(Path(draft) / name, folder)
        return folder
