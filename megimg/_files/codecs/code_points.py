"""The colour spaces that AVIF, HEIC and PNG name by number (ITU-T H.273), as ICC profiles."""

from functools import cache, partial

import numpy as np

from .. import icc
from ..errors import Notify
from ..icc import BT_709, D65, Floats

_ILLUMINANT_C, _DCI_WHITE = (0.31, 0.316), (0.314, 0.351)
_SMPTE_170 = 0.63, 0.34, 0.31, 0.595, 0.155, 0.07
_P3 = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06
_GAMUTS = {
    4: (_ILLUMINANT_C, (0.67, 0.33, 0.21, 0.71, 0.14, 0.08)),
    5: (D65, (0.64, 0.33, 0.29, 0.6, 0.15, 0.06)),
    6: (D65, _SMPTE_170),
    7: (D65, _SMPTE_170),
    8: (_ILLUMINANT_C, (0.681, 0.319, 0.243, 0.692, 0.145, 0.049)),
    9: (D65, (0.708, 0.292, 0.17, 0.797, 0.131, 0.046)),
    11: (_DCI_WHITE, _P3),
    12: (D65, _P3),
    22: (D65, (0.63, 0.34, 0.295, 0.605, 0.155, 0.077)),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_PQ, _HLG = 16, 18
_PAPER_WHITE_NITS = 203
_KNEE = 0.5


@cache
def profile_for(
    primaries: int, transfer: int, is_grey: bool = False, is_full_range: bool = True
) -> bytes | None:
    """A profile that shows such values rightly on an ordinary screen; None if sRGB does."""
    is_plain = is_full_range and transfer not in (*_GAMMAS, _PQ, _HLG)
    if is_plain and (is_grey or primaries not in _GAMUTS):
        return None
    white, corners = _GAMUTS.get(primaries, (D65, BT_709))
    curve = partial(_light, transfer, is_full_range)
    return icc.built(f"H.273 {primaries}/{transfer}", white, None if is_grey else corners, curve)


def report_hdr(transfer: int, notify: Notify) -> None:
    if transfer in (_PQ, _HLG):
        notify("it is HDR, and was given a colour profile that dims its highlights to fit SDR")


def _light(transfer: int, is_full_range: bool, signal: Floats) -> Floats:
    if not is_full_range:
        signal = ((signal * 255 - 16) / 219).clip(0, 1)
    if transfer in _GAMMAS:
        return signal ** _GAMMAS[transfer]
    if transfer == _PQ:
        root = signal ** (32 / 2523)
        ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
        nits = 10000 * ratio ** (8192 / 1305)
    elif transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    else:  # Browsers show BT.709's curve as sRGB's too.
        return icc.srgb_to_light(signal)
    # Unchanged up to the knee, and from there bending smoothly towards white.
    light = nits / _PAPER_WHITE_NITS
    above = np.maximum(light - _KNEE, 0)
    return np.asarray(np.minimum(light, _KNEE) + above / (1 + above / (1 - _KNEE)))
