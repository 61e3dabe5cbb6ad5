"""Finding or obtaining the raw files of corpora and noises, and reading their labels."""

import functools
import os
import pkgutil
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from serflow.audio.files.manifest import AUDIO_SUFFIXES, Manifest, RawFile, locate, printable, scan
from serflow.common.checksums import discard_if_damaged, seal
from serflow.common.digests import code_digest, digest
from serflow.common.errors import SerflowError
from serflow.common.locks import Lock
from serflow.corpora import CORPORA
from serflow.corpora.at_hand import at_hand
from serflow.corpora.combined import ALL_ROWS, Member, combine, count_sets
from serflow.corpora.corpus import TEST, TRAIN, Corpus
from serflow.corpora.download import fetch
from serflow.corpora.label_store import LabelledCorpus, stored_labels
from serflow.corpora.naming import distinct, labels_of
from serflow.corpora.noises import NOISE_SETS
from serflow.corpora.origins import Origin, merge_origins, name_of
from serflow.corpora.sampling import capped
from serflow.corpora.settings import OWN_FORMATS, RATED_FORMATS, CorpusChoice, CorpusSettings, NoiseSettings
from serflow.corpora.source import Source
from serflow.corpora.spellings import respell
from serflow.tasks import TASKS, task_named


class Sources:
    """Scans each source once, however many experiments use it."""

    def __init__(self, data: Path, results: Path) -> None:
        self.data, self.results = data, results
        self._manifests: dict[Path, Manifest] = {}

    def corpus(
        self, choice: CorpusChoice, models: Mapping[str, Sequence[str]], *, apart: bool = False
    ) -> LabelledCorpus:
        """The corpora as one, over the chosen emotions, or those that they and these saved `models` share.

        Corpora that are scored `apart` each keep their own emotions.
        """
        chosen, absent = at_hand(choice, self._place)
        return replace(self._joined(chosen, models, apart), absent=absent)

    def _joined(self, choice: CorpusChoice, models: Mapping[str, Sequence[str]], apart: bool) -> LabelledCorpus:
        listed = choice.corpora
        parts = [self._read(settings, choice) for settings in listed]
        own = parts[0].emotions
        if (
            len(parts) == 1
            and not (choice.emotions or apart)
            and all(set(own) <= set(respell(known, own)) for known in models.values())
        ):
            return parts[0]
        root = Path(os.path.commonpath([part.root for part in parts]))
        places, by_format = [str(part.root.relative_to(root)) for part in parts], distinct([p.title for p in parts])
        labels = labels_of(listed) if len(parts) > 1 or apart else by_format
        origins = {label: part.origins[part.title] for label, part in zip(labels, parts, strict=True)}
        populations, origins = merge_origins(origins)
        members = [
            Member(label, name_of(settings) or label, population, named=bool(origins[population].names))
            for label, settings, population in zip(labels, listed, populations, strict=True)
        ]
        trained = len(choice.corpus) if choice.test_corpus else None

        def joined() -> Corpus:
            corpora = {}
            for index, (member, part) in enumerate(zip(members, parts, strict=True)):
                table = pd.read_parquet(self.results / part.labels)
                table["path"] = table["path"].map(functools.partial(os.path.join, places[index]), na_action="ignore")
                table["labels"] = table["labels"].map(list)
                remarks = tuple(part.remarks)
                if trained:
                    if count_sets(table) > 1:
                        remarks += (f"With test_corpus, its own split is not followed. {ALL_ROWS}",)
                    table["split"] = TRAIN if index < trained else TEST
                corpora[member] = Corpus(table, part.task, remarks=remarks)
            return combine(corpora, models, choice.emotions, apart=apart)

        name = "+".join(distinct([part.name for part in parts]))
        read = [(part.labels, part.task, part.remarks) for part in parts]
        code = code_digest(__name__, *TASKS.values())
        key = digest(read, places, members, models, choice.emotions, trained, apart, code)
        facts = stored_labels(self.results, name, key, root, joined, tested_apart=bool(trained))
        del facts["folders"]
        facts["stored"] += [path for part in parts for path in part.stored]
        facts["headers"] = [header for part in parts for header in part.headers]
        facts["aliases"] = dict(zip(by_format, populations, strict=True))
        facts["test_only"] = _test_only(members, listed)
        return LabelledCorpus(name, "+".join(labels), root, any(part.synthetic for part in parts), origins, **facts)

    def _read(self, settings: CorpusSettings, choice: CorpusChoice) -> LabelledCorpus:
        # Beside others, a corpus may bring a single one of the named emotions.
        source, task, fewest = CORPORA[settings.format], choice.task, 1 if choice.emotions else None
        if task and not task_named(task).has_classes and settings.format in RATED_FORMATS:
            settings = settings.model_copy(update={"labels": task})
        if settings.format in OWN_FORMATS and not settings.path:
            settings = settings.model_copy(update={"path": str(self._place(settings))})
        if source.scan and settings.path:
            manifest = pkgutil.resolve_name(source.scan)(Path(settings.path).expanduser().absolute(), settings)
        else:
            manifest = self._manifest(settings.format, source, settings.path)
        code = code_digest(source.read, __name__, *TASKS.values())
        key = digest(
            manifest.files, settings.model_dump(exclude={"path", "name", "optional", "test_only"}), task, fewest, code
        )

        def read() -> Corpus:
            corpus = pkgutil.resolve_name(source.read)(manifest, settings)
            if task not in (None, corpus.task):
                if task_named(task).has_classes != task_named(corpus.task).has_classes:
                    raise SerflowError(f"task is {task}, and the labels of {manifest.root} are {corpus.task}.")
                corpus = replace(corpus, table=task_named(task).relabel(corpus.table), task=task)
            return capped(corpus, settings.max_clips)

        facts = stored_labels(self.results, settings.format, key, manifest.root, read, fewest_emotions=fewest)
        if source.generate and not settings.path:
            facts["stored"].append(str(manifest.root.relative_to(self.results)))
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

    def _place(self, settings: CorpusSettings) -> Path:
        if not settings.path:
            return self._obtain(settings.folder, CORPORA[settings.format])
        if not (path := Path(settings.path).expanduser().absolute()).exists():
            raise SerflowError(f"There is no {path}.")
        return path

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
        if found := locate(self.data, name):
            return found
        if not source.download:
            raise SerflowError(f"There is no {name} folder or archive under {self.data}. {source.how_to_get}".strip())
        fetch(pkgutil.resolve_name(source.download), self.data / name)
        return self.data / name

    def _generate(self, name: str, generator: str) -> Path:
        folder = self.results / "store" / "synthetic" / f"{name}-{code_digest(generator)}"
        discard_if_damaged(folder)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with Lock(folder.parent / ".lock"):
                if not folder.exists():
                    print(f"Generating {name}", file=sys.stderr)
                    with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
                        pkgutil.resolve_name(generator)(Path(draft) / name)
                        shutil.move(Path(draft) / name, folder)
                    seal(folder)
        return folder


def _test_only(members: Sequence[Member], listed: Sequence[CorpusSettings]) -> list[str]:
    tested: dict[str, bool] = {}
    for member, settings in zip(members, listed, strict=True):
        if tested.setdefault(member.name, settings.test_only) != settings.test_only:
            raise SerflowError(f"Corpora called {member.name} are scored as one, so all or none must be test_only.")
    return [name for name, only in tested.items() if only]
