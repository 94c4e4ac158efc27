from ..._arrays.images import Array

WEIGHTS: tuple[int, int, int, int]

def indices(pixels: Array, palette: Array, dithers: bool) -> tuple[Array, Array]: ...
