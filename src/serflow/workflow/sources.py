"""The first step of planning: find or obtain the raw files, and read the labels."""

import functools
import os
import pkgutil
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from filelock import FileLock

from serflow.corpora import CORPORA
from serflow.corpora.combined import Member, combine
from serflow.corpora.origins import Origin, merge_origins, name_of
from serflow.corpora.spellings import respell
from serflow.errors import SerflowError
from serflow.labels import Corpus, kept
from serflow.noises import NOISE_SETS
from serflow.settings.data import CorpusSettings, NoiseSettings
from serflow.sources import Source
from serflow.sources.download import fetch
from serflow.sources.manifest import AUDIO_SUFFIXES, Manifest, RawFile, locate, printable, scan
from serflow.splits.folds import TEST, TRAIN
from serflow.store.checksums import discard_if_damaged, seal
from serflow.store.digests import code_digest, digest
from serflow.workflow.config import Experiment
from serflow.workflow.label_store import LabelledCorpus, stored_labels
from serflow.workflow.model_specs import saved_card


class Sources:
    """Scans each source once, however many experiments use it."""

    def __init__(self, data: Path, results: Path) -> None:
        self._data = data
        self._results = results
        self._manifests: dict[Path, Manifest] = {}

    def corpus(self, experiment: Experiment) -> LabelledCorpus:
        """Its corpora as one, over the emotions that they share with each other and with its saved models."""
        listed = [*experiment.corpus, *(experiment.test_corpus or [])]
        parts = [self._read(settings) for settings in listed]
        models = {model: card.emotions for model in experiment.models if (card := saved_card(model))}
        own = parts[0].emotions
        if len(parts) == 1 and all(set(own) <= set(respell(known, own)) for known in models.values()):
            return parts[0]
        root = Path(os.path.commonpath([part.root for part in parts]))
        places, labels = [str(part.root.relative_to(root)) for part in parts], _distinct([p.title for p in parts])
        origins = {label: part.origins[part.title] for label, part in zip(labels, parts, strict=True)}
        populations, origins = merge_origins(origins)
        members = [
            Member(label, name_of(settings) or label, population, named=bool(origins[population].names))
            for label, settings, population in zip(labels, listed, populations, strict=True)
        ]
        trained = len(experiment.corpus) if experiment.test_corpus else None

        def joined() -> tuple[Corpus, object]:
            corpora = {}
            for index, (member, part) in enumerate(zip(members, parts, strict=True)):
                table = pd.read_parquet(self._results / part.labels)
                table["path"] = table["path"].map(functools.partial(os.path.join, places[index]), na_action="ignore")
                table["labels"] = table["labels"].map(list)
                if trained:
                    table["split"] = TRAIN if index < trained else TEST
                corpora[member] = Corpus(table, part.multilabel, remarks=tuple(part.remarks))
            return combine(corpora, models), [part.labels for part in parts]

        name = "+".join(_distinct([part.name for part in parts]))
        read = [(part.labels, part.multilabel, part.remarks) for part in parts]
        key = digest(read, places, members, list(models.values()), trained, code_digest(__name__))
        facts = stored_labels(self._results, name, key, root, joined, tested_apart=bool(trained))
        del facts["folders"]
        return LabelledCorpus(name, "+".join(labels), root, any(part.synthetic for part in parts), origins, **facts)

    def _read(self, settings: CorpusSettings) -> LabelledCorpus:
        source = CORPORA[settings.format]
        if source.scan and settings.path:
            manifest = pkgutil.resolve_name(source.scan)(Path(settings.path).expanduser().absolute(), settings)
        else:
            manifest = self._manifest(settings.format, source, settings.path)
        key = digest(manifest.files, settings.model_dump(exclude={"path", "name"}), code_digest(source.read, __name__))

        def read() -> tuple[Corpus, object]:
            corpus = pkgutil.resolve_name(source.read)(manifest, settings)
            used = set(kept(corpus.table)["path"])
            return corpus, [file for file in manifest.files if file.name in used]

        facts = stored_labels(self._results, settings.format, key, manifest.root, read)
        title = settings.name or settings.format
        origin = Origin.of(name_of(settings), manifest.root, facts.pop("folders"))
        return LabelledCorpus(settings.format, title, manifest.root, bool(source.generate), {title: origin}, **facts)

    def noises(self, settings: NoiseSettings) -> tuple[Path, dict[str, RawFile]]:
        source = NOISE_SETS[settings.format]
        manifest = self._manifest(settings.format, source, settings.path)
        found = pkgutil.resolve_name(source.read)(manifest)
        if not found:
            raise SerflowError(f"{manifest.root} holds no {settings.format} noise, as audio or as .mat.")
        if absent := sorted(set(settings.kinds or ()) - set(found)):
            raise SerflowError(f"noise.kinds names {', '.join(absent)}, but {manifest.root} has {', '.join(found)}.")
        return manifest.root, {name: found[name] for name in sorted(settings.kinds or found)}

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
        discard_if_damaged(folder)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.parent / ".lock"):
                if not folder.exists():
                    print(f"Generating {name}", file=sys.stderr)
                    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
                        pkgutil.resolve_name(generator)(Path(draft) / name)
                        shutil.move(Path(draft) / name, folder)
                    seal(folder)
        return folder


def _distinct(names: list[str]) -> list[str]:
    numbered = [f"{name}{index + 1}" if names.count(name) > 1 else name for index, name in enumerate(names)]
    return numbered if len(set(numbered)) == len(names) else [f"{name}-{index + 1}" for index, name in enumerate(names)]
