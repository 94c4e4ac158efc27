"""The colour spaces that AVIF and HEIC name by number (ITU-T H.273), as ICC profiles."""

import numpy as np
from numpy.typing import NDArray

from ..errors import Notify

_D65, _DCI_WHITE = (0.3127, 0.329), (0.314, 0.351)
_BT_709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_WIDE_GAMUTS = {
    9: (_D65, (0.708, 0.292, 0.17, 0.797, 0.131, 0.046)),
    11: (_DCI_WHITE, _P3),
    12: (_D65, _P3),
}
_LINEAR, _PQ, _HLG = 8, 16, 18
_PAPER_WHITE_NITS = 203
_KNEE = 0.5


def profile_for(primaries: int, transfer: int) -> bytes | None:
    """A profile that shows such values rightly on an ordinary screen; None if sRGB does."""
    if primaries not in _WIDE_GAMUTS and transfer not in (_LINEAR, _PQ, _HLG):
        return None
    import imagecodecs

    white, corners = _WIDE_GAMUTS.get(primaries, (_D65, _BT_709))
    curve = np.rint(_light(np.linspace(0, 1, 1024), transfer) * 65535).astype(np.uint16)
    return imagecodecs.cms_profile(
        "rgb", whitepoint=white, primaries=corners, transferfunction=curve
    )


def report_hdr(transfer: int, notify: Notify) -> None:
    if transfer in (_PQ, _HLG):
        notify("it is HDR, and was given a colour profile that dims its highlights to fit SDR")


def _light(signal: NDArray[np.float64], transfer: int) -> NDArray[np.float64]:
    if transfer == _LINEAR:
        return signal
    if transfer == _PQ:
        root = signal ** (32 / 2523)
        ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
        nits = 10000 * ratio ** (8192 / 1305)
    elif transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    else:
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    # Unchanged up to the knee, and from there bending smoothly towards white.
    light = nits / _PAPER_WHITE_NITS
    above = np.maximum(light - _KNEE, 0)
    return np.asarray(np.minimum(light, _KNEE) + above / (1 + above / (1 - _KNEE)))
