"""The corpora by name.

A reader takes a `Manifest` and `CorpusSettings`, opens no audio, and returns a `serflow.labels.Corpus`.
"""

from serflow.sources import Source

CORPORA = {
    "emodb": Source("serflow.corpora.emodb:read", download="serflow.corpora.emodb:DOWNLOAD"),
    "synthetic-emodb": Source("serflow.corpora.emodb:read_layout", generate="serflow.synthetic.emodb:generate"),
}
