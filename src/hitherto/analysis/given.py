"""The table and roles that are given to an analysis which has no plan to start from."""

from dataclasses import replace
from typing import Any

from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Ints


def spelled_as_in(frame: Frame, roles: Roles) -> Roles:
    """The roles under the frame's own spelling of each name, all of which it must have."""
    time, by, known = (tuple(map(frame.require, x)) for x in (roles.time, roles.by, roles.known))
    target = None if roles.target is None else frame.require(roles.target)
    return replace(roles, time=time, by=by, known=known, target=target)


def take_rows(frame: Frame, rows: Ints) -> Any:
    """A copy of some rows, as the user's kind of frame."""
    return frame.data.take(rows).copy() if frame.is_pandas else frame.data[rows]
