"""Small helpers that know nothing of pairs, and that any layer may import."""

from .aliases import Floats, Mask, Positions, Seed
from .checks import check_choice, check_count, check_number, check_prior, make_rng
from .extras import require
from .findings import Finding, announce, warn
from .images import looks_like_image, naming_image, read_image
from .items import (
    as_array,
    as_matrix,
    blocks,
    count_items,
    frame_arrays,
    is_frame,
    item_rank,
    kept_items,
    pair_keys,
    slices,
    used_items,
)
from .memory import check_fits_in_memory, size_of
from .parameters import with_parameters
from .threads import one_blas_thread
