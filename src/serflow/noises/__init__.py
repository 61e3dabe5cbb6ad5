"""The sets of noises by name. A reader takes a `Manifest` and returns each noise's file by its name."""

from serflow.sources import Source

NOISE_SETS = {
    "noisex92": Source("serflow.noises.noisex92:read", download="serflow.noises.noisex92:DOWNLOAD", public=True),
    "folder": Source("serflow.noises.recordings:read", how_to_get="Set noise.path to a folder of noises."),
    "synthetic": Source("serflow.noises.recordings:read", generate="serflow.synthetic.noises:generate", public=True),
}
