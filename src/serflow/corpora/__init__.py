"""The corpora by name.

A reader takes a `Manifest` and `CorpusSettings`, opens no audio, and returns a `serflow.labels.Corpus`.
"""

from serflow.sources import Source

CORPORA = {
    "emodb": Source("serflow.corpora.emodb:read", download="serflow.corpora.emodb:DOWNLOAD"),
    "aihub": Source(
        "serflow.corpora.aihub:read",
        how_to_get="Apply for data set 263 at aihub.or.kr, and put its CSV and zip files in a folder aihub there.",
        private=True,
    ),
    "cremad": Source(
        "serflow.corpora.cremad:read",
        how_to_get="Clone github.com/CheyneyComputerScience/CREMA-D with Git LFS into that folder.",
    ),
    "ravdess": Source(
        "serflow.corpora.ravdess:read",
        how_to_get="Put Audio_Speech_Actors_01-24.zip from zenodo.org/records/1188976 in a folder ravdess there.",
    ),
    "table": Source("serflow.corpora.table.reader:read", scan="serflow.corpora.table.reader:scan", private=True),
    "folders": Source("serflow.corpora.folders:read", private=True),
    "synthetic-aihub": Source("serflow.corpora.aihub:read", generate="serflow.synthetic.aihub:generate"),
    "synthetic-emodb": Source("serflow.corpora.emodb:read_layout", generate="serflow.synthetic.emodb:generate"),
}
