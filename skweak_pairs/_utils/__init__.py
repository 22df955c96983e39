"""Small helpers that know nothing of pairs, and that any layer may import."""

from .checks import (
    Seed,
    check_choice,
    check_count,
    check_fits_in_memory,
    check_number,
    check_prior,
    make_rng,
    require,
)
from .findings import Finding, announce, warn
from .images import looks_like_image, naming_image, read_image
from .items import (
    Floats,
    Mask,
    Positions,
    as_array,
    as_matrix,
    blocks,
    count_items,
    factorise,
    frame_arrays,
    is_frame,
    item_rank,
    kept_items,
    pair_keys,
    size_of,
    slices,
    used_items,
)
from .parameters import with_parameters
from .threads import one_blas_thread
