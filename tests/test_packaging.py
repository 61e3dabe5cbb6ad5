import re
import tomllib

import yaml
from workflows import CHECKOUT


def test_the_conda_environment_pins_what_the_package_needs_as_the_constraints_do():
    needed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {re.split("[><=]", requirement)[0] for requirement in needed if not requirement.startswith("snakemake")}
    pins = [line for line in (CHECKOUT / "constraints.txt").read_text().lower().split() if line.split("==")[0] in names]
    assert len(pins) == len(names)
    assert set(yaml.safe_load((CHECKOUT / "envs" / "serflow.yaml").read_text())["dependencies"][-1]["pip"]) == set(pins)
