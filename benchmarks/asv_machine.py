"""An ASV plugin: name the machine after its CPU, so that ASV needs no terminal and no host name."""

import re

from asv.machine import Machine, MachineCollection
from asv.util import UserError


def setup() -> None:
    facts = Machine.get_defaults()
    words = re.findall(r"[a-z0-9]+", f"{facts['cpu'] or facts['arch']} {facts['num_cpu']}".lower())
    name = Machine.hardcoded_machine_name = "-".join([*words, "cores"])
    try:
        MachineCollection.load(name)
    except UserError:
        MachineCollection.save(name, facts | {"machine": name})
