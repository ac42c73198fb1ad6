"""Who feeds whom: directed graphs, their catalogue and their measures."""

from topologies.catalogue import CATALOGUE, build, resolve
from topologies.changing import Alternating, Doubling, Growing, Shuffled
from topologies.errors import TopologyError
from topologies.fixed import options_of
from topologies.graph import Changing, Topology
from topologies.measures import Measures, measure

__all__ = [
    "CATALOGUE",
    "Alternating",
    "Changing",
    "Doubling",
    "Growing",
    "Measures",
    "Shuffled",
    "Topology",
    "TopologyError",
    "build",
    "measure",
    "options_of",
    "resolve",
]
