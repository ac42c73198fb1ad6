# ruff: noqa
import numpy as np
from islands.algorithms.state import numbers

T = dict(
    pull=0.2,
    memory=2.0,
    gens=1.0,
    hopeless=100.0,
    wide=0.2,
    near=0.5,
    nlo=1.0,
    nhi=2.5,
    stall=1.0,
    visit=3.0,
    lead=0.0,
    ga_n=0.45,
    shield=0.8,
    kappa=0.001,
    first=0.1,
    lim=1.5,
    fails=3.0,
    give=30.0,
    turn=30.0,
    dec=2.3,
    starts=0.5,
    grow=1.0,
    cmu=1.0,
    a=0.0,
    b=1.0,
    c=1.0,
    d=0.0,
    every=1000.0,
    fine=1e-4,
    press=10.0,
    line=1.0,
    over=1.0,
    feas=0.75,
    k=1.3,
    wnear=0.8,
    whi=1.7,
    id=5.0,
    sq=0.3,
)


def tuned() -> np.ndarray:
    return numbers(**{k: float(v) for k, v in T.items()})
